package operators

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/keys"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
)

// narrowing lets the rows of one input of a query's join decide what the scans
// below the other read: those look keys up in an index, or skip chunks.
//
// Memory: the keys, or only their lowest and highest once there are too many.
type narrowing struct {
	// values gives, from a row of the deciding input, the value for each of targets.
	values  []*expr.Compiled
	targets []suppliedLimit
}

// suppliedLimit is a test on a scan whose values a narrowing gives.
type suppliedLimit struct {
	physical.SlotTest
	from *narrowing
	// known stays empty until then.
	known local[restriction]
	// nullsMatch is set if a NULL finds rows too, which no list of values can say.
	nullsMatch bool
}

// narrowed returns a query's join in which the rows of one side restrict the scans of the other.
func (o *join) narrowed(c *compiler, spec *physical.RuntimeFilter) operator {
	side := o.sides[spec.Side]
	side.op = &observed{side.op, newNarrowing(c, spec)}
	if spec.Side == right {
		return o
	}
	side.op = share(c, side.op, physical.Shared)
	return leftFirst{o}
}

// newNarrowing attaches a filter to its scans, which have been compiled.
func newNarrowing(c *compiler, spec *physical.RuntimeFilter) *narrowing {
	n := &narrowing{}
	for _, target := range spec.Targets {
		o, supplied := c.operatorOf(target.Scan).(*scan), suppliedLimit{target.SlotTest, n, newLocal[restriction](c), target.NullsMatch}
		o.supplied, n.targets = append(o.supplied, supplied), append(n.targets, supplied)
		n.values = append(n.values, c.expression(target.Value))
	}
	return n
}

// mostNarrowingKeys bounds the list of keys that a narrowing holds.
const mostNarrowingKeys = 64 * vector.BatchSize

// observe passes on the deciding rows, and restricts the targets once it has seen them all.
func (n *narrowing) observe(s *step, rows func(emitter) error, emit emitter) error {
	var seen *vector.Batch
	var memory state.Hold
	isList, usable := true, true
	// open marks the targets that a NULL has left without a restriction.
	open := make([]bool, len(n.targets))
	err := rows(func(b *vector.Batch) error {
		if !usable {
			return emit(b)
		}
		// A value that fails is left to the join, which raises the error only if a pair reaches it.
		cols, err := evalAll(s.Env, n.values, b)
		if usable = err == nil; !usable {
			return emit(b)
		}
		values := vector.NewBatch(cols...)
		for i, target := range n.targets {
			if nulls := values.Cols[i].Nulls; target.nullsMatch {
				open[i] = open[i] || slices.Contains(nulls, true)
			} else if nulls != nil {
				values = values.Keep(rowsWhere(values.Len, func(row int) bool { return !nulls[row] }))
			}
		}
		if seen == nil {
			seen = vector.EmptyBatch(values.Types())
		}
		seen.Append(values)
		size := int64(seen.MemorySize())
		// The list lasts until the run ends, and the scans make keys of it.
		if hasRoom := s.work.Resize(&memory, 2*size); !hasRoom || seen.Len > mostNarrowingKeys || size > s.workMem() {
			seen, isList = extremesOf(seen), false
			s.work.Resize(&memory, 0)
		}
		return emit(b)
	})
	if err != nil || !usable {
		return err
	}
	for i, target := range n.targets {
		if open[i] {
			*target.known.in(s) = nil
			continue
		}
		r := restrictedSlot{SlotTest: inZone(target.SlotTest, s.Env), values: &vector.Vector{}, from: n}
		if seen != nil {
			r.values = seen.Cols[i]
		}
		if r.How == physical.EqualTo && !isList {
			r.How = physical.Between
		}
		*target.known.in(s) = restriction{r}
	}
	return nil
}

// extremesOf returns, in memory of their own, a value with the lowest and one with the highest key head of each column.
func extremesOf(b *vector.Batch) *vector.Batch {
	if b.Len == 0 {
		return b
	}
	cols := make([]*vector.Vector, len(b.Cols))
	for i, col := range b.Cols {
		heads := keys.Of(b.Len, col).Heads
		cols[i] = col.Take([]int32{int32(slices.Index(heads, slices.Min(heads))), int32(slices.Index(heads, slices.Max(heads)))})
	}
	return vector.ConcatBatches(vector.NewBatch(cols...))
}

// observed is the deciding input of a narrowing.
type observed struct {
	input     operator
	narrowing *narrowing
}

func (o *observed) changes(s *step, emit emitter) error {
	return o.narrowing.observe(s, func(emit emitter) error { return o.input.changes(s, emit) }, emit)
}

func (o *observed) explain(*explainer) []operator { return []operator{o.input} }

// leftFirst is a join whose left rows, which are spooled, narrow its right input.
type leftFirst struct{ *join }

func discard(*vector.Batch) error { return nil }

func (o leftFirst) changes(s *step, emit emitter) error {
	if err := o.sides[left].op.changes(s, discard); err != nil {
		return err
	}
	return o.join.changes(s, emit)
}
