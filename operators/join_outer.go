package operators

import (
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
)

// keyCounts keeps the number of rows that one side of a join has under each key.
type keyCounts struct {
	join *join
	side int
	tree treeSlot
}

func (k *keyCounts) advance(s *step) error {
	w := k.tree.before(s).NewWriter().In(s.work).Using(s.Workers)
	err := k.join.sides[k.side].op.changes(s, func(b *vector.Batch) error {
		usable, rows := k.join.probesOf(k.side, b)
		return w.Write(usable.keys(), &vector.Batch{Weights: selection{b, rows}.weights(), Len: usable.count})
	})
	if err != nil {
		return err
	}
	return k.tree.finish(s, w)
}

// has reports which rows of b, from side d, have a key that is counted before or after the step.
func (k *keyCounts) has(s *step, at moment, d int, b *vector.Batch) ([]bool, error) {
	tree := k.tree.after(s)
	if at == before {
		tree = k.tree.before(s)
	}
	wanted := &probes{b.Len, vector.Pick(b.Cols, k.join.sides[d].keys)}
	sorted, order := wanted.keys().Sorted()
	counts, err := tree.Get(sorted)
	if err != nil {
		return nil, err
	}
	s.Stats.RowsRead += int64(b.Len)
	found := make([]bool, b.Len)
	for i, count := range counts.Weights {
		if found[order[i]] = count > 0; count < 0 {
			return nil, errNegativeMultiplicity
		}
	}
	return found, nil
}

func (o *join) matchedAtBothEnds(s *step, d int, b *vector.Batch) (was, is []bool, err error) {
	if was, err = o.hasMatch(s, d, b, o.matcher(s, d, before)); err == nil {
		is, err = o.hasMatch(s, d, b, o.matcher(s, d, after))
	}
	return was, is, err
}

// rejudge corrects the output for kept rows of side d that gained their first match or lost their last.
func (o *join) rejudge(s *step, d int, out finder) error {
	correct := func(b *vector.Batch, was, is []bool) error {
		flipped := func(i int) bool { return was[i] != is[i] }
		if err := o.emitSingles(d, b.Negated(), flipped, was, out); err != nil {
			return err
		}
		return o.emitSingles(d, b, flipped, is, out)
	}
	judgeEach := func(b *vector.Batch, _ []int32) error {
		was, is, err := o.matchedAtBothEnds(s, d, b)
		if err != nil {
			return err
		}
		return correct(b, was, is)
	}
	side := o.sides[d]
	if o.hasRanges() {
		ranges, err := o.disturbedRanges(s, d)
		if err != nil {
			return err
		}
		return side.stored.lookupRanges(s, kept, ranges, judgeEach)
	}
	return o.eachChangedKey(s, 1-d, func(changed *vector.Batch) error {
		if o.residual != nil {
			return side.path.lookup(s, kept, &probes{changed.Len, changed.Cols}, judgeEach)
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
		rows := rowsWhere(changed.Len, func(i int) bool { return was[i] != is[i] })
		if len(rows) == 0 {
			return nil
		}
		return side.path.lookup(s, kept, &probes{len(rows), changed.Take(rows).Cols}, func(b *vector.Batch, owners []int32) error {
			keyRows := vector.Pick(rows, owners)
			return correct(b, vector.Pick(was, keyRows), vector.Pick(is, keyRows))
		})
	})
}

// eachChangedKey passes on, once each, the keys of side d's changed rows.
func (o *join) eachChangedKey(s *step, d int, visit emitter) error {
	var w *state.TreeWriter
	err := o.sides[d].op.changes(s, func(b *vector.Batch) error {
		usable, _ := o.probesOf(d, b)
		rows := &vector.Batch{Cols: usable.cols, Len: usable.count}
		if w == nil {
			w = s.newSorter(state.Add, rows.Types())
		}
		return w.Write(usable.keys(), rows)
	})
	if err != nil || w == nil {
		return err
	}
	changed, err := w.Finish()
	if err != nil {
		return err
	}
	return drain(changed, func(e state.Entries) error { return visit(e.Rows.WithWeights(nil)) })
}
