package jsonpath

import (
	"errors"
	"math"
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/data/jsonb"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/support/effort"
)

// Query is what a path runs on.
type Query struct {
	// Variables is an object.
	Document, Variables jsonb.Value
	Meter               *effort.Meter
	// Matches tests text against a regular expression, whose flags are those of regexp_like.
	Matches func(text, pattern, flags string) (bool, error)
}

// IsMismatch reports whether an error says only that a document does not suit the path. A predicate is then unknown.
func IsMismatch(err error) bool {
	code := sqlerr.CodeOf(err)
	return strings.HasPrefix(code, "2203") || code == sqlerr.DivisionByZero || code == sqlerr.NumericOutOfRange
}

// The codes of mismatches.
const (
	invalidSubscript  = "22033"
	notNumeric        = "22036"
	singletonRequired = "22038"
	arrayNotFound     = "22039"
	memberNotFound    = "2203A"
	numberNotFound    = "2203B"
	objectNotFound    = "2203C"
)

const (
	// mostItems bounds the memory of one sequence.
	mostItems = 1 << 24
	// deepestWalk bounds the stack that .** takes.
	deepestWalk = 10_000
)

// ErrEnough is what a receiver of items returns to end a run early.
var ErrEnough = errors.New("no more items are wanted")

type receiver = func(item jsonb.Value) error

// Items passes on what the path finds, in order.
func (p *Path) Items(q *Query, emit func(item jsonb.Value) error) error {
	err := p.start(q).items(p.root, emit)
	if errors.Is(err, ErrEnough) {
		return nil
	}
	return err
}

// Exists reports whether the path finds anything.
func (p *Path) Exists(q *Query) (bool, error) { return p.start(q).exists(p.root) }

func (p *Path) start(q *Query) context {
	return context{Query: q, isLax: !p.isStrict, skipsMisfits: !p.isStrict}
}

// context is what a part of a path can see.
type context struct {
	*Query
	// current is @, and last is LAST.
	current jsonb.Value
	last    int
	// isLax wraps and unwraps arrays as needed. skipsMisfits also holds after .** in a strict path.
	isLax, skipsMisfits bool
}

func (c context) items(n *node, emit receiver) error { return c.step(n, "", emit) }

func (c context) exists(n *node) (found bool, err error) {
	err = c.items(n, func(jsonb.Value) error {
		found = true
		if c.isLax { // A strict path has to show all its errors.
			return ErrEnough
		}
		return nil
	})
	if errors.Is(err, ErrEnough) {
		return true, nil
	}
	return found, err
}

// sequence collects the items of an operand. In a lax path, unwrap takes the elements of arrays in their place.
func (c context) sequence(n *node, unwrap bool) (items []jsonb.Value, err error) {
	keep := func(item jsonb.Value) error {
		if items = append(items, item); len(items) > mostItems {
			return sqlerr.New(sqlerr.LimitExceeded, "an operand in a jsonpath has more than %d items", mostItems)
		}
		return nil
	}
	err = c.items(n, func(item jsonb.Value) error {
		if unwrap && c.isLax && item.IsArray() {
			return eachMember(item, keep)
		}
		return keep(item)
	})
	return items, err
}

func eachMember(container jsonb.Value, emit receiver) error {
	for member := range container.Members() {
		if err := emit(member.Value); err != nil {
			return err
		}
	}
	return nil
}

// misfit is the error for an item of the wrong structure, if that is one.
func (c context) misfit(code, format string, args ...any) error {
	if c.skipsMisfits {
		return nil
	}
	return sqlerr.New(code, format, args...)
}

// step applies n and all that follows it to an item.
func (c context) step(n *node, item jsonb.Value, emit receiver) error {
	if n == nil {
		return emit(item)
	} else if err := c.Meter.Spend(1 + len(item)); err != nil {
		return err
	}
	if n.op == opAnyDepth {
		c.skipsMisfits = true
	}
	next := func(result jsonb.Value) error { return c.step(n.next, result, emit) }
	unwraps := n.op == opKey || n.op == opAnyKey || n.op == opFilter || n.op == opMethod && n.text != "type" && n.text != "size"
	if unwraps && c.isLax && item.IsArray() {
		return eachMember(item, func(element jsonb.Value) error { return c.access(n, element, next) })
	}
	return c.access(n, item, next)
}

// access applies n alone.
func (c context) access(n *node, item jsonb.Value, emit receiver) error {
	switch n.op {
	case opKey:
		if value, found := item.Field(n.text); found {
			return emit(value)
		} else if !item.IsObject() {
			return c.misfit(memberNotFound, "jsonpath member accessor can only be applied to an object")
		}
		return c.misfit(memberNotFound, "JSON object does not contain key %q", n.text)
	case opAnyKey:
		if !item.IsObject() {
			return c.misfit(objectNotFound, "jsonpath wildcard member accessor can only be applied to an object")
		}
		return eachMember(item, emit)
	case opAnyIndex, opIndex:
		return c.elements(n, item, emit)
	case opAnyDepth:
		return descend(n, item, 0, emit)
	case opFilter:
		c.current = item
		if outcome, err := c.test(n.left); outcome != yes || err != nil {
			return err
		}
		return emit(item)
	case opMethod:
		return c.method(n.text, item, emit)
	}
	return c.compute(n, emit)
}

// compute gives the items of a node that starts a chain.
func (c context) compute(n *node, emit receiver) error {
	switch {
	case n.op == opRoot:
		return emit(c.Document)
	case n.op == opCurrent:
		return emit(c.current)
	case n.op == opLast:
		return emitNumber(emit, decimal.FromInt(int64(c.last)), nil)
	case n.op == opLiteral:
		return emit(jsonb.Value(n.text))
	case n.op == opVariable:
		value, found := c.Variables.Field(n.text)
		if !found {
			return sqlerr.New(sqlerr.UndefinedObject, "could not find jsonpath variable %q", n.text)
		}
		return emit(value)
	case n.op == opSign:
		return c.sign(n, emit)
	case n.op.isPredicate():
		outcome, err := c.test(n)
		if err != nil {
			return err
		}
		return emit([...]jsonb.Value{no: "false", unknown: jsonb.Null, yes: "true"}[outcome])
	}
	return c.arithmetic(n, emit)
}

func (c context) elements(n *node, item jsonb.Value, emit receiver) error {
	switch {
	case item.IsArray():
	case c.isLax:
		item = "[" + item + "]"
	default:
		return c.misfit(arrayNotFound, "jsonpath array accessor can only be applied to an array")
	}
	if n.op == opAnyIndex {
		return eachMember(item, emit)
	}
	index := jsonb.NewIndex(item)
	c.last = index.Len() - 1
	for _, span := range n.subscripts {
		from, err := c.subscript(span[0])
		to := from
		if span[1] != nil && err == nil {
			to, err = c.subscript(span[1])
		}
		if err == nil && (from < 0 || from > to || to > c.last) {
			err = c.misfit(invalidSubscript, "jsonpath array subscript is out of bounds")
		}
		for at := max(from, 0); at <= min(to, c.last) && err == nil; at++ {
			element, _ := index.Element(at)
			err = emit(element)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c context) subscript(n *node) (int, error) {
	items, err := c.sequence(n, false)
	if err != nil {
		return 0, err
	} else if len(items) != 1 || !isNumber(items[0]) {
		return 0, sqlerr.New(invalidSubscript, "jsonpath array subscript is not a single numeric value")
	}
	at, fits := decimal.Trunc(numberOf(items[0]), 0).Int64()
	if !fits || at < math.MinInt32 || at > math.MaxInt32 {
		return 0, sqlerr.New(invalidSubscript, "jsonpath array subscript is out of integer range")
	}
	return int(at), nil
}

// descend passes on what lies between the levels of .**. From LAST means every scalar below the top.
func descend(n *node, item jsonb.Value, level int, emit receiver) error {
	if level >= n.from || n.from == deepest && n.to == deepest && level > 0 && item.IsScalar() {
		if err := emit(item); err != nil {
			return err
		}
	}
	if level >= n.to {
		return nil
	} else if level > deepestWalk {
		return sqlerr.New(sqlerr.StatementTooComplex, "JSON is nested more than %d deep", deepestWalk)
	}
	return eachMember(item, func(member jsonb.Value) error { return descend(n, member, level+1, emit) })
}
