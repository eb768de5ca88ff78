package access

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

// RuntimeFilter lets the rows of one input of a query's join decide what the scans
// below the other read: those look keys up in an index, or skip chunks.
//
// Memory: the keys, or only their lowest and highest once there are too many.
type RuntimeFilter struct {
	// values gives, from a row of the deciding input, the value for each of targets.
	values  []*expr.Compiled
	targets []filterTarget
}

// filterTarget is a test on a scan whose values a runtime filter gives.
type filterTarget struct {
	physical.SlotTest
	from *RuntimeFilter
	// known stays empty until then.
	known core.Local[restriction]
	// nullsMatch is set if a NULL finds rows too, which no list of values can say.
	nullsMatch bool
}

// NewRuntimeFilter attaches a filter to its scans, which have been compiled.
func NewRuntimeFilter(c *core.Compiler, spec *physical.RuntimeFilter) *RuntimeFilter {
	f := &RuntimeFilter{}
	for _, target := range spec.Targets {
		o := c.OperatorOf(target.Scan).(*Scan)
		supplied := filterTarget{target.SlotTest, f, core.NewLocal[restriction](c), target.NullsMatch}
		o.filters, f.targets = append(o.filters, supplied), append(f.targets, supplied)
		f.values = append(f.values, c.Expression(target.Value))
	}
	return f
}

// mostFilterKeys bounds the list of keys that a runtime filter holds.
const mostFilterKeys = 64 * vector.BatchSize

// Observe passes on the deciding rows, and restricts the targets once it has seen them all.
func (f *RuntimeFilter) Observe(s *core.Step, rows func(core.Emitter) error, emit core.Emitter) error {
	var seen *vector.Batch
	var memory state.Hold
	isList, usable := true, true
	// open marks the targets that a NULL has left without a restriction.
	open := make([]bool, len(f.targets))
	err := rows(func(b *vector.Batch) error {
		if !usable {
			return emit(b)
		}
		// A value that fails is left to the join, which raises the error only if a pair reaches it.
		cols, err := core.EvalAll(s.Env, f.values, b)
		usable = err == nil
		if !usable {
			return emit(b)
		}
		values := vector.NewBatch(cols...)
		for i, target := range f.targets {
			nulls := values.Cols[i].Nulls
			if target.nullsMatch {
				open[i] = open[i] || slices.Contains(nulls, true)
			} else if nulls != nil {
				values = values.Keep(core.RowsWhere(values.Len, func(row int) bool { return !nulls[row] }))
			}
		}
		if seen == nil {
			seen = vector.EmptyBatch(values.Types())
		}
		seen.Append(values)
		size := int64(seen.MemorySize())
		// The list lasts until the run ends, and the scans make keys of it.
		hasRoom := s.Work.Resize(&memory, 2*size)
		if !hasRoom || seen.Len > mostFilterKeys || size > s.WorkBytes() {
			seen, isList = extremesOf(seen), false
			s.Work.Resize(&memory, 0)
		}
		return emit(b)
	})
	if err != nil || !usable {
		return err
	}
	for i, target := range f.targets {
		if open[i] {
			*target.known.In(s) = nil
			continue
		}
		r := restrictedSlot{SlotTest: inZone(target.SlotTest, s.Env), values: &vector.Vector{}, from: f}
		if seen != nil {
			r.values = seen.Cols[i]
		}
		if r.How == physical.EqualTo && !isList {
			r.How = physical.Between
		}
		*target.known.In(s) = restriction{r}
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
