package sqlparse

import "strings"

func (p *parser) noteEffects(function string) {
	switch {
	case function == "nextval", function == "setval":
		p.effects.Writes = true
	case function == "set_config", strings.HasPrefix(function, "pg_advisory_"), strings.HasPrefix(function, "pg_try_advisory_"):
		p.effects.ChangesSession = true
	}
}

func (p *parser) writeInWith() Statement {
	if p.nesting > 0 {
		p.unsupported("a write in a WITH that is not at the top of a statement")
	}
	outer := p.descend()
	write := p.queryOrWrite()
	p.ascend(outer)
	p.effects.Writes = true
	return write
}

// locking parses FOR UPDATE and its kin. The one writer holds every row, so which rows are locked, and how, makes no difference.
func (p *parser) locking(query *Query) {
	if p.inStoredText {
		p.unsupported("FOR UPDATE or FOR SHARE in a view or dynamic table")
	}
	p.expect("for")
	if p.accept("read", "only") {
		return
	}
	switch p.expectAny("update", "share", "no", "key") {
	case "no":
		p.expect("key", "update")
	case "key":
		p.expect("share")
	}
	if p.accept("of") {
		list(p, p.objectName)
	}
	if p.accept("nowait") {
		p.effects.NoWait = true
	} else {
		p.acceptPhrase("skip", "locked")
	}
	query.Locks, p.effects.Writes = true, true
}
