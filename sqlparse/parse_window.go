package sqlparse

import "github.com/deltaloom/deltaloom/internal/sqlerr"

func (p *parser) over() *Window {
	if p.at("(") {
		return p.window()
	}
	base := p.ident()
	return &Window{Place: base.Place, Base: base.Name, Bare: true}
}

func (p *parser) namedWindow() NamedWindow {
	name := p.ident()
	p.expect("as")
	return NamedWindow{Place: name.Place, Name: name.Name, Window: p.window()}
}

func (p *parser) window() *Window {
	window := &Window{Place: p.tok.place}
	p.expect("(")
	if !p.atAny("partition", "order", "range", "rows", "groups") && p.atName() {
		window.Base = p.name()
	}
	if p.acceptPhrase("partition", "by") {
		window.PartitionBy = list(p, p.expr)
	}
	window.OrderBy = p.orderBy()
	if p.atAny("range", "rows", "groups") {
		window.Frame = p.frame()
	}
	p.expect(")")
	return window
}

func (p *parser) frame() *Frame {
	frame := &Frame{Place: p.tok.place, End: FrameBound{Kind: CurrentRow}}
	switch p.take() {
	case "rows":
		frame.Unit = FrameRows
	case "groups":
		frame.Unit = FrameGroups
	}
	between := p.accept("between")
	frame.Start = p.frameBound()
	if between {
		p.expect("and")
		frame.End = p.frameBound()
	}
	if problem := frameProblem(frame.Start.Kind, frame.End.Kind); problem != "" {
		fail(frame.Place, sqlerr.New(sqlerr.WindowingError, "%s", problem))
	}
	if p.accept("exclude") {
		frame.Exclude = p.frameExclusion()
	}
	return frame
}

func frameProblem(start, end BoundKind) string {
	switch {
	case start == UnboundedFollowing:
		return "frame start cannot be UNBOUNDED FOLLOWING"
	case end == UnboundedPreceding:
		return "frame end cannot be UNBOUNDED PRECEDING"
	case end < start && start == CurrentRow:
		return "frame starting from current row cannot have preceding rows"
	case end < start:
		return "frame starting from following row cannot have preceding rows"
	}
	return ""
}

func (p *parser) frameBound() FrameBound {
	switch {
	case p.accept("unbounded", "preceding"):
		return FrameBound{Kind: UnboundedPreceding}
	case p.accept("unbounded", "following"):
		return FrameBound{Kind: UnboundedFollowing}
	case p.accept("current", "row"):
		return FrameBound{Kind: CurrentRow}
	}
	offset := p.expr()
	if p.expectAny("preceding", "following") == "preceding" {
		return FrameBound{Kind: Preceding, Offset: offset}
	}
	return FrameBound{Kind: Following, Offset: offset}
}

func (p *parser) frameExclusion() FrameExclusion {
	switch p.expectAny("current", "group", "ties", "no") {
	case "current":
		p.expect("row")
		return ExcludeCurrentRow
	case "group":
		return ExcludeGroup
	case "ties":
		return ExcludeTies
	}
	p.expect("others")
	return ExcludeNoOthers
}
