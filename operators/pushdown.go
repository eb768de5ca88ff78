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
	slot   int
	how    comparison
	values []*expr.Compiled
	source *expr.Expr
}

func (c *compiler) conditionsOf(scan *plan.Node, predicate *expr.Expr) (conditions []condition) {
	for _, e := range expr.Conjuncts(predicate) {
		how, ok := comparisonOf(e)
		if !ok && e.Op != expr.OpIn {
			continue
		}
		column, values := e.Args[0], e.Args[1:]
		if ok && column.Op != expr.OpColumn {
			column, values, how = e.Args[1], e.Args[:1], -how
		}
		unusable := func(value *expr.Expr) bool {
			return len(expr.Columns(value)) > 0 || expr.IsVolatile(value) || !plan.KeyCompatible(column.Type, value.Type)
		}
		if column.Op == expr.OpColumn && len(values) > 0 && !slices.ContainsFunc(values, unusable) {
			conditions = append(conditions, condition{scan.Scan.Slots[column.Index], how, c.expressions(values), e})
		}
	}
	return conditions
}

// restriction is a scan's conditions with their values worked out.
type restriction []restrictedSlot

type restrictedSlot struct {
	slot   int
	how    comparison
	values *vector.Vector
}

func (o *scan) restrict(s *step) (r restriction) {
	for _, c := range o.conditions {
		// A value that fails is left to the filter, which raises the error only if a row reaches it.
		if values, err := evalAll(s.Env, c.values, oneRow); err == nil && len(values) == 1 {
			r = append(r, restrictedSlot{c.slot, c.how, values[0]})
		} else if err == nil {
			r = append(r, restrictedSlot{c.slot, c.how, vector.Concat(values...)})
		}
	}
	return r
}

func (r restriction) bounds() (bounds []state.Bound) {
	for _, restricted := range r {
		heads := keys.Of(restricted.values.Len(), restricted.values).Heads
		bound := state.Bound{Slot: restricted.slot, High: math.MaxUint64}
		if restricted.how != atMost {
			bound.Low = slices.Min(heads)
		}
		if restricted.how != atLeast {
			bound.High = slices.Max(heads)
		}
		bounds = append(bounds, bound)
	}
	return bounds
}

// keyPrefix returns the values that r allows for as many leading slots as it can.
// At most one of those slots has a list of values.
func (r restriction) keyPrefix(slots []int) probes {
	p := probes{count: 1}
	for _, slot := range slots {
		at := slices.IndexFunc(r, func(restricted restrictedSlot) bool {
			return restricted.slot == slot && restricted.how == equalTo && (p.count == 1 || restricted.values.Len() == 1)
		})
		if at < 0 {
			break
		}
		p.cols, p.count = append(p.cols, r[at].values), max(p.count, r[at].values.Len())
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
	for _, index := range t.Indexes() {
		p := r.keyPrefix(index.Slots)
		if index.Unique && len(p.cols) == len(index.Slots) {
			return index.Slots, &p
		}
		if len(p.cols) > len(keySlots) {
			keySlots, wanted = index.Slots[:len(p.cols)], &p
		}
	}
	return keySlots, wanted
}

// distinctKeys returns the probes' keys in order, each once.
func (p *probes) distinctKeys() keys.Keys {
	if p.count == 1 {
		return p.keys()
	}
	sorted, _ := p.keys().Sorted()
	return sorted.Take(rowsWhere(p.count, func(i int) bool { return i == 0 || !sorted.Equal(i, i-1) }))
}
