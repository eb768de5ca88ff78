package sqlparse

import (
	"math"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

func (p *parser) prepare(place Place) Statement {
	if p.at("transaction") && p.peek(1).kind == tokenString {
		p.unsupported("PREPARE TRANSACTION")
	}
	node := &Prepare{Place: place, Name: p.name()}
	if p.at("(") {
		node.Types = parenthesized(p, p.typeName)
	}
	p.expect("as")
	node.Statement = p.queryOrWrite()
	return node
}

func (p *parser) execute(place Place) Statement {
	node := &Execute{Place: place, Name: p.name()}
	if p.at("(") {
		node.Args = parenthesized(p, p.expr)
	}
	return node
}

func (p *parser) deallocate(place Place) Statement {
	p.accept("prepare")
	return &Deallocate{Place: place, Name: p.nameOrAll()}
}

func (p *parser) nameOrAll() string {
	if p.accept("all") {
		return ""
	}
	return p.name()
}

func (p *parser) declare(place Place) Statement {
	node := &Declare{Place: place, Name: p.name()}
	for more := true; more; more = p.accept("no", "scroll") || p.acceptAny("insensitive", "asensitive") != "" {
		p.refuse("a cursor with", "scroll", "binary")
	}
	p.expect("cursor")
	node.Hold = p.accept("with", "hold")
	p.accept("without", "hold")
	p.expect("for")
	node.Query = p.query()
	node.Query.Effects = p.effects
	return node
}

// fetchRows parses what follows FETCH or MOVE.
func (p *parser) fetchRows(place Place) Statement {
	node := &Fetch{Place: place, Count: 1, Move: p.previous.text == "move"}
	p.refuse("moving a cursor with", "prior", "first", "last", "absolute", "relative", "backward")
	if !p.accept("next") {
		p.accept("forward")
		if p.accept("all") {
			node.Count = math.MaxInt64
		} else if p.tok.kind == tokenInteger || p.atAny("-", "+") {
			node.Count = p.integer(64)
		}
	}
	if node.Count <= 0 {
		fail(place, sqlerr.Unsupported("moving a cursor other than forward"))
	}
	p.acceptAny("from", "in")
	node.Name = p.name()
	return node
}

func (p *parser) closeCursor(place Place) Statement { return &Close{Place: place, Name: p.nameOrAll()} }

// unlisten has nothing to undo, as LISTEN is refused. Pools send it to reset a connection.
func (p *parser) unlisten(place Place) Statement {
	if !p.accept("*") {
		p.name()
	}
	return &Inert{Place: place, Command: "UNLISTEN"}
}
