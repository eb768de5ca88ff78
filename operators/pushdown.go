package operators

import (
	"math"
	"slices"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/keys"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
)

// comparison is how a column relates to a value, leaving out whether it may equal it.
type comparison int

const (
	atMost comparison = iota - 1
	equalTo
	atLeast
	// between is at least the lowest of some values and at most the highest.
	between
)

// comparisonOf recognises a call of =, <, <=, > or >=.
func comparisonOf(e *expr.Expr) (comparison, bool) {
	if e.Op != expr.OpCall || len(e.Args) != 2 || !plan.KeyCompatible(e.Args[0].Type, e.Args[1].Type) {
		return 0, false
	}
	switch e.Name {
	case "<", "<=":
		return atMost, true
	case ">", ">=":
		return atLeast, true
	}
	return equalTo, e.Name == "="
}

// condition is a conjunct that a scan can use: the slot compares with one of values.
type condition struct {
	limit
	values []*expr.Compiled
	source *expr.Expr
	// inArray is set if the one value is an array of them.
	inArray bool
}

func (c *compiler) conditionsOf(scan *plan.Node, predicate *expr.Expr) (conditions []condition) {
	for _, e := range expr.Conjuncts(predicate) {
		if e.Op == expr.OpCall && e.Name == "= any" && e.Args[0].Op == expr.OpColumn && isFixed(e.Args[1]) {
			for _, l := range limitsOn(scan, e.Args[0], "=", e.Args[1].Type.Elem.Type()) {
				conditions = append(conditions, condition{l, c.expressions(e.Args[1:]), e, true})
			}
		}
		for _, t := range testsIn(e) {
			unusable := func(value *expr.Expr) bool { return !isFixed(value) || !plan.KeyCompatible(t.operand.Type, value.Type) }
			if len(t.values) == 0 || slices.ContainsFunc(t.values, unusable) {
				continue
			}
			for _, l := range limitsOn(scan, t.operand, t.operator, t.values[0].Type) {
				made := condition{limit: l, source: e}
				for _, value := range t.values {
					made.values = append(made.values, c.expression(l.convert(value)))
				}
				conditions = append(conditions, made)
			}
		}
	}
	return conditions
}

func isFixed(e *expr.Expr) bool { return len(expr.Columns(e)) == 0 && !expr.IsVolatile(e) }

// test says that operand compares with one of values.
type test struct {
	operand  *expr.Expr
	operator string
	values   []*expr.Expr
}

// testsIn returns tests that a row passes if e is true for it.
func testsIn(e *expr.Expr) (tests []test) {
	_, compares := comparisonOf(e)
	switch {
	case compares && isFixed(e.Args[0]):
		return []test{{e.Args[1], mirrored[e.Name], e.Args[:1]}}
	case compares:
		return []test{{e.Args[0], e.Name, e.Args[1:]}}
	case e.Op == expr.OpIn:
		return []test{{e.Args[0], "=", e.Args[1:]}}
	case e.Op == expr.OpAnd:
		for _, arg := range e.Args {
			tests = append(tests, testsIn(arg)...)
		}
	case e.Op == expr.OpOr:
		tests = testsIn(e.Args[0])
		for i := range tests {
			tests[i].values = slices.Clone(tests[i].values)
		}
		for _, arg := range e.Args[1:] {
			tests = alsoIn(tests, testsIn(arg))
		}
	}
	return tests
}

// alsoIn keeps the tests of which others has the like, and adds that one's values.
func alsoIn(tests, others []test) []test {
	kept := tests[:0]
	for _, t := range tests {
		at := slices.IndexFunc(others, func(other test) bool { return other.operator == t.operator && expr.Equal(other.operand, t.operand) })
		if at >= 0 {
			t.values = append(t.values, others[at].values...)
			kept = append(kept, t)
		}
	}
	return kept
}

// restriction is a scan's conditions with their values worked out.
type restriction []restrictedSlot

type restrictedSlot struct {
	slotTest
	values *vector.Vector
	// from is set if a join supplied the values. Those of one narrowing go together, row by row.
	from *narrowing
}

func (o *scan) restrict(s *step) (r restriction) {
	for _, c := range o.conditions {
		// A value that fails is left to the filter, which raises the error only if a row reaches it.
		values, err := evalAll(s.Env, c.values, oneRow)
		switch {
		case err != nil:
			continue
		case len(values) > 1:
			values[0] = vector.Concat(values...)
		case c.inArray && values[0].IsNull(0):
			values[0] = &vector.Vector{}
		case c.inArray:
			values[0] = values[0].Elements(0)
		}
		r = append(r, restrictedSlot{slotTest: c.in(s.Env), values: values[0]})
	}
	for _, supplied := range o.supplied {
		r = append(r, *supplied.known.in(s)...)
	}
	return r
}

// isEmpty reports whether no row can satisfy r.
func (r restriction) isEmpty() bool {
	return slices.ContainsFunc(r, func(restricted restrictedSlot) bool { return restricted.values.Len() == 0 })
}

func (r restriction) bounds() (bounds []state.Bound) {
	for _, restricted := range r {
		heads := keys.Of(restricted.values.Len(), restricted.values).Heads
		if len(heads) == 0 {
			return []state.Bound{{Slot: restricted.slot, Heads: []uint64{}}}
		}
		bound := state.Bound{Slot: restricted.slot, High: math.MaxUint64}
		if restricted.how != atMost {
			bound.Low = shifted(slices.Min(heads), -restricted.slack)
		}
		if restricted.how != atLeast {
			bound.High = shifted(slices.Max(heads), restricted.slack)
		}
		// A longer list leaves few gaps, and takes long to sort.
		if restricted.how == equalTo && len(heads) > 1 && len(heads) <= 4*vector.BatchSize {
			slices.Sort(heads)
			bound.Heads = heads
		}
		bounds = append(bounds, bound)
	}
	return bounds
}

// leadingHeads returns the range that r allows for the heads of keys over slots.
func (r restriction) leadingHeads(slots []int) (low, high uint64) {
	high = math.MaxUint64
	for _, bound := range r.bounds() {
		if len(slots) > 0 && bound.Slot == slots[0] {
			low, high = max(low, bound.Low), min(high, bound.High)
		}
	}
	return low, high
}

// keyPrefix returns the values that r allows for as many leading slots as it can.
// Only lists that go together can be combined.
func (r restriction) keyPrefix(slots []int) probes {
	p := probes{count: 1}
	var from *narrowing
	for _, slot := range slots {
		at := -1
		for i, restricted := range r {
			fits := p.count == 1 || restricted.values.Len() == 1 || from != nil && restricted.from == from
			if restricted.slot == slot && restricted.how == equalTo && fits && (at < 0 || restricted.values.Len() < r[at].values.Len()) {
				at = i
			}
		}
		if at < 0 {
			break
		}
		if p.cols = append(p.cols, r[at].values); r[at].values.Len() > 1 {
			p.count, from = r[at].values.Len(), r[at].from
		}
	}
	for i, col := range p.cols {
		if col.Len() < p.count {
			p.cols[i] = col.Repeat(0, p.count)
		}
	}
	return p
}

// bestKey picks the index of t that r narrows down most, if it fixes the start of any.
func (r restriction) bestKey(t *state.Table) (keySlots []int, wanted *probes) {
	if len(r) == 0 {
		return nil, nil
	}
	supplied := r[len(r)-1].from != nil
	for _, index := range t.Indexes() {
		p := r.keyPrefix(index.Slots)
		whole := index.Unique && len(p.cols) == len(index.Slots)
		if len(p.cols) == 0 || supplied && p.count > 1 && !findsFew(t, index.Slots[:len(p.cols)], p.count, whole) {
			continue
		}
		if whole {
			return index.Slots, &p
		}
		if len(p.cols) > len(keySlots) {
			keySlots, wanted = index.Slots[:len(p.cols)], &p
		}
	}
	if wanted == nil && supplied {
		return slices.DeleteFunc(slices.Clone(r), func(restricted restrictedSlot) bool { return restricted.from != nil }).bestKey(t)
	}
	return keySlots, wanted
}

// findsFew reports whether looking up that many keys is cheaper than reading the table.
func findsFew(t *state.Table, slots []int, count int, unique bool) bool {
	values := float64(t.Rows())
	if !unique {
		values = 0
		for _, slot := range slots {
			values = max(values, t.EstimateDistinct(slot))
		}
	}
	return float64(count)*lookupCost/2 <= values
}

// distinctKeys returns the probes' keys in order, each once.
func (p *probes) distinctKeys() keys.Keys {
	if p.count == 1 {
		return p.keys()
	}
	sorted, _ := p.keys().Sorted()
	return sorted.Take(rowsWhere(p.count, func(i int) bool { return i == 0 || !sorted.Equal(i, i-1) }))
}
