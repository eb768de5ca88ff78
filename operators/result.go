package operators

import (
	"cmp"
	"errors"
	"slices"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
)

// asStored gives b's columns the table's exact types.
func asStored(t *state.Table, b *vector.Batch) *vector.Batch {
	cols := make([]*vector.Vector, len(b.Cols))
	for i, col := range b.Cols {
		cols[i] = col.As(t.Types()[i])
	}
	return b.WithCols(cols)
}

// gathering holds retractions back, so that one pass over the result's index finds many.
type gathering struct {
	context *Context
	use     emitter
	batches []*vector.Batch
	size    int64
}

func (g *gathering) add(b *vector.Batch) error {
	if g.batches, g.size = append(g.batches, b), g.size+int64(b.MemorySize()); 4*g.size < g.context.Store.SpillBytes() {
		return nil
	}
	return g.flush()
}

func (g *gathering) flush() error {
	if len(g.batches) == 0 {
		return nil
	}
	g.context.Stats.hold(heldRetractions, g.size)
	all := vector.ConcatSharedBatches(g.batches...)
	g.batches, g.size = nil, 0
	return g.use(all)
}

// applyChanges returns a stored result with a change applied.
func applyChanges(c *Context, t *state.Table, changes func(emitter) error) (*state.Table, error) {
	w := t.NewWriter()
	matcher, err := t.NewMatcher(c.work)
	if err != nil {
		return nil, err
	}
	retractions := gathering{context: c, use: func(b *vector.Batch) error {
		c.Stats.RowsChanged += int64(b.Len)
		ids, err := matcher.ClaimPresent(b)
		if errors.Is(err, state.ErrRowMissing) {
			return errNegativeMultiplicity
		} else if err != nil {
			return err
		}
		return w.Delete(ids)
	}}
	err = changes(func(b *vector.Batch) error {
		retracted, inserted := bySign(asStored(t, b))
		if retracted != nil {
			if err := retracted.Select(matcher.Needs()).Negated().Expand(retractions.add); err != nil {
				return err
			}
		}
		if inserted == nil {
			return nil
		}
		return inserted.Expand(func(b *vector.Batch) error { return appendRows(c, w, b) })
	})
	if err == nil {
		err = retractions.flush()
	}
	if err != nil {
		return nil, err
	}
	return w.Finish()
}

func appendRows(c *Context, w *state.Writer, b *vector.Batch) error {
	c.Stats.RowsChanged += int64(b.Len)
	if err := c.Context.Err(); err != nil {
		return err
	}
	if c.holds.writtenBytes < c.Store.SpillBytes() {
		c.holds.writtenBytes += int64(b.ValueBytes())
		c.work.Resize(&c.holds.written, c.holds.writtenBytes)
	}
	return w.Append(b.Trimmed())
}

// replaceRows returns t holding exactly rows, and leaves alone those that it has already.
func replaceRows(c *Context, t *state.Table, rows func(emitter) error) (*state.Table, error) {
	c.begin()
	defer c.end()
	if t.Rows() == 0 {
		return applyChanges(c, t, rows)
	}
	matcher, err := t.NewMatcher(c.work)
	if err != nil {
		return nil, err
	}
	w := t.NewWriter()
	err = rows(func(weighted *vector.Batch) error {
		return asStored(t, weighted).Expand(func(b *vector.Batch) error {
			ids, err := matcher.Claim(b)
			if err != nil {
				return err
			}
			return appendRows(c, w, b.Keep(rowsWhere(b.Len, func(i int) bool { return ids[i] < 0 })))
		})
	})
	if err != nil {
		return nil, err
	}
	err = matcher.Unclaimed(func(ids []int64) error {
		c.Stats.RowsChanged += int64(len(ids))
		return w.Delete(ids)
	})
	if err != nil {
		return nil, err
	}
	return w.Finish()
}

// readState passes on at least the result rows that satisfy r.
func readState(c *Context, source Source, r restriction, emit emitter) error {
	g := source.Grouped
	if g == nil || source.Derived.Fingerprint != g.fingerprint {
		return sqlerr.WithHint(sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "a dynamic table's state is from another plan"), "refresh it")
	}
	env := cmp.Or(source.Env, c.Env)
	if len(g.above) > 0 {
		env = new(*env)
		env.Context = c.Context
	}
	finish := emit
	for _, op := range slices.Backward(g.above) {
		next := finish
		finish = func(b *vector.Batch) error { return applyTo(env, op, b, next) }
	}
	tree := source.Derived.Trees[g.tree]
	wanted := r.keyPrefix(g.keySlots)
	if len(wanted.cols) == 0 || len(wanted.cols) < len(g.keySlots) {
		low, high := r.leadingHeads(g.keySlots)
		return tree.ScanHeads(low, high, func(e state.Entries) error { return g.results(e, finish) })
	}
	groups := distinctKeys(&wanted)
	return eachStretch(groups, []*state.Tree{tree}, func(from, to int) error {
		some := groups.Slice(from, to)
		stored, err := tree.Get(some)
		if err != nil {
			return err
		}
		return g.results(state.Entries{Keys: some, Rows: stored}, finish)
	})
}
