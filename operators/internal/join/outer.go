package join

import (
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

// keyCounts keeps the number of rows that one side of a join has under each key.
type keyCounts struct {
	join *join
	side int
	tree core.TreeSlot
}

func (k *keyCounts) Advance(s *core.Step) error {
	w := k.tree.Before(s).NewWriter().In(s.Work).Using(s.Workers)
	err := k.join.sides[k.side].op.Changes(s, func(b *vector.Batch) error {
		usable, rows := k.join.probesOf(k.side, b)
		return w.Write(usable.Keys(), &vector.Batch{Weights: selection{b, rows}.weights(), Len: usable.Count})
	})
	if err != nil {
		return err
	}
	return k.tree.Finish(s, w)
}

// has reports which rows of b, from side d, have a key that is counted before or after the step.
func (k *keyCounts) has(s *core.Step, at core.Moment, d int, b *vector.Batch) ([]bool, error) {
	tree := k.tree.After(s)
	if at == core.Before {
		tree = k.tree.Before(s)
	}
	wanted := &core.Probes{Count: b.Len, Cols: vector.Pick(b.Cols, k.join.sides[d].keys)}
	sorted, order := wanted.Keys().Sorted()
	counts, err := tree.Get(sorted)
	if err != nil {
		return nil, err
	}
	s.Stats.RowsRead += int64(b.Len)
	found := make([]bool, b.Len)
	for i, count := range counts.Weights {
		found[order[i]] = count > 0
		if count < 0 {
			return nil, core.ErrNegativeMultiplicity
		}
	}
	return found, nil
}

func (o *join) matchedAtBothEnds(s *core.Step, d int, b *vector.Batch) (was, is []bool, err error) {
	if was, err = o.hasMatch(s, d, b, o.matcher(s, d, core.Before)); err == nil {
		is, err = o.hasMatch(s, d, b, o.matcher(s, d, core.After))
	}
	return was, is, err
}

// recheckMatches corrects the output for kept rows of side d that gained their first match or lost their last.
func (o *join) recheckMatches(s *core.Step, d int, out core.FoundFunc) error {
	correct := func(b *vector.Batch, was, is []bool) error {
		flipped := func(i int) bool { return was[i] != is[i] }
		if err := o.emitUnpaired(d, b.Negated(), flipped, was, out); err != nil {
			return err
		}
		return o.emitUnpaired(d, b, flipped, is, out)
	}
	recheck := func(b *vector.Batch, _ []int32) error {
		was, is, err := o.matchedAtBothEnds(s, d, b)
		if err != nil {
			return err
		}
		return correct(b, was, is)
	}
	side := o.sides[d]
	if o.hasRanges() {
		ranges, err := o.affectedRanges(s, d)
		if err != nil {
			return err
		}
		return side.arranged.LookupRanges(s, core.Kept, ranges, recheck)
	}
	return o.eachChangedKey(s, 1-d, func(changed *vector.Batch) error {
		if o.residual != nil {
			return side.access.Lookup(s, core.Kept, &core.Probes{Count: changed.Len, Cols: changed.Cols}, recheck)
		}
		// The key alone decides, so only the rows of keys that flipped are read.
		keysOnly := &vector.Batch{Cols: make([]*vector.Vector, len(side.node.Columns)), Len: changed.Len}
		for i, col := range side.keys {
			keysOnly.Cols[col] = changed.Cols[i]
		}
		was, is, err := o.matchedAtBothEnds(s, d, keysOnly)
		if err != nil {
			return err
		}
		rows := core.RowsWhere(changed.Len, func(i int) bool { return was[i] != is[i] })
		if len(rows) == 0 {
			return nil
		}
		flipped := &core.Probes{Count: len(rows), Cols: changed.Take(rows).Cols}
		return side.access.Lookup(s, core.Kept, flipped, func(b *vector.Batch, probeRows []int32) error {
			keyRows := vector.Pick(rows, probeRows)
			return correct(b, vector.Pick(was, keyRows), vector.Pick(is, keyRows))
		})
	})
}

// eachChangedKey passes on, once each, the keys of side d's changed rows.
func (o *join) eachChangedKey(s *core.Step, d int, visit core.Emitter) error {
	var w *state.TreeWriter
	err := o.sides[d].op.Changes(s, func(b *vector.Batch) error {
		usable, _ := o.probesOf(d, b)
		rows := &vector.Batch{Cols: usable.Cols, Len: usable.Count}
		if w == nil {
			w = s.NewSorter(state.Add, rows.Types())
		}
		return w.Write(usable.Keys(), rows)
	})
	if err != nil || w == nil {
		return err
	}
	changed, err := w.Finish()
	if err != nil {
		return err
	}
	return core.Drain(changed, func(e state.Entries) error { return visit(e.Rows.WithWeights(nil)) })
}
