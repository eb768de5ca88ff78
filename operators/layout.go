package operators

import (
	"context"
	"slices"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/state"
)

// Some state is the only copy of what it knows, so a change to what an operator stores cannot be met
// by rebuilding. Each kind of operator therefore has a version of its own, and a converter from the
// version before. To change one, raise its entry in versions and extend its convertFrom.

// versions has the version of each kind of operator's state. The names are stored.
var versions = map[string]int{
	"aggregate": 2, "arrangement": 1, "dimension matches": 2, "key counts": 1, "recursion": 1, "top-N": 1, "window": 1,
}

// Part is one operator's share of a view's state.
type Part struct {
	Operator string
	Version  int
	// Trees gives the positions of its trees among the view's.
	Trees []int
}

// Equal reports whether two parts are the same.
func (p Part) Equal(other Part) bool {
	return p.Operator == other.Operator && p.Version == other.Version && slices.Equal(p.Trees, other.Trees)
}

func newPart(operator string, slots ...treeSlot) Part {
	part := Part{Operator: operator, Version: versions[operator]}
	for _, slot := range slots {
		part.Trees = append(part.Trees, slot.index)
	}
	return part
}

// stored is something that keeps trees between the steps of a view.
type stored interface {
	stateful
	part() Part
}

// converter changes one operator's trees, in the order of Part.Trees, to its next version.
type converter func(context.Context, []*state.Tree) ([]*state.Tree, error)

// convertible is an operator whose state has had more than one version.
type convertible interface {
	convertFrom(version int) converter
}

func (a *arrangement) part() Part { return newPart("arrangement", a.tree) }
func (k *keyCounts) part() Part   { return newPart("key counts", k.tree) }
func (o *fixpoint) part() Part    { return newPart("recursion", o.derivations, o.members) }
func (o *topN) part() Part        { return newPart("top-N", o.tree) }
func (o *window) part() Part      { return newPart("window", o.rows, o.carries) }

// Layout describes the state that the program keeps.
func (p *program) Layout() (layout []Part) {
	for _, keeper := range p.stored {
		layout = append(layout, keeper.part())
	}
	return layout
}

// LayoutOf returns the Layout of a plan's view. It needs none of the application's functions.
func LayoutOf(n *plan.Node) ([]Part, error) {
	p, err := compileProgram(n, expr.Unbound, true)
	return p.Layout(), err
}

// FirstLayout is LayoutOf for the first release, which recorded none. It holds for as long as
// every operator has the trees that it had then, and the compiler hands them out in the same order.
func FirstLayout(n *plan.Node) ([]Part, error) {
	layout, err := LayoutOf(n)
	for i := range layout {
		layout[i].Version = 1
	}
	return layout, err
}

// IsCurrent reports whether state with a layout needs no conversion. It refuses that of a later release.
func IsCurrent(layout []Part) (bool, error) {
	current := true
	for _, part := range layout {
		latest := versions[part.Operator]
		if part.Version > latest {
			return false, sqlerr.New(sqlerr.FeatureNotSupported,
				"its %s has version %d, and this release of Deltaloom reads versions up to %d", part.Operator, part.Version, latest)
		}
		current = current && part.Version == latest
	}
	return current, nil
}

// Conversion takes the states of one view from an earlier layout to today's.
type Conversion struct {
	*program
	from []Part
	// converters has the chain for each part.
	converters [][]converter
}

// NewConversion prepares to convert the states of a plan's view.
func NewConversion(n *plan.Node, from []Part) (*Conversion, error) {
	p, err := compileProgram(n, expr.Unbound, true)
	if err != nil {
		return nil, err
	}
	if !slices.EqualFunc(from, p.Layout(), func(a, b Part) bool { return a.Operator == b.Operator }) {
		return nil, sqlerr.New(sqlerr.Internal, "state with the layout %v cannot become %v", from, p.Layout())
	}
	c := &Conversion{program: p, from: from, converters: make([][]converter, len(from))}
	for i, part := range from {
		for version := part.Version; version < versions[part.Operator]; version++ {
			c.converters[i] = append(c.converters[i], p.stored[i].(convertible).convertFrom(version))
		}
	}
	return c, nil
}

// Apply returns one state in today's layout. The results of several calls share what their inputs share.
func (c *Conversion) Apply(ctx context.Context, old []*state.Tree) (_ []*state.Tree, err error) {
	trees := make([]*state.Tree, c.trees)
	for i, part := range c.Layout() {
		var own []*state.Tree
		for _, position := range c.from[i].Trees {
			own = append(own, old[position])
		}
		for _, convert := range c.converters[i] {
			if own, err = convert(ctx, own); err != nil {
				return nil, err
			}
		}
		for j, position := range part.Trees {
			trees[position] = own[j]
		}
	}
	return trees, nil
}

// convertingFirst returns a converter that rewrites a part's first tree with rewrite, and leaves it alone if that is nil.
func convertingFirst(rewrite *state.TreeConverter) converter {
	return func(ctx context.Context, trees []*state.Tree) (_ []*state.Tree, err error) {
		if rewrite != nil {
			trees[0], err = rewrite.Convert(ctx, trees[0])
		}
		return trees, err
	}
}
