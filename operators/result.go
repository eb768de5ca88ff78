package operators

import (
	"errors"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/operators/internal/core"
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

// retractionBuffer holds retractions back, so that one pass over the result's index finds many.
type retractionBuffer struct {
	context *Context
	use     core.Emitter
	batches []*vector.Batch
	size    int64
}

func (g *retractionBuffer) add(b *vector.Batch) error {
	// Keys that lie close together share their pages with no other batch.
	if b.Len >= vector.BatchSize/4 && len(b.Cols) == 1 && b.Cols[0].Type.Kind.IsWord() {
		if low, high := keys.HeadRange(b.Cols[0]); high-low < uint64(16*b.Len) {
			return g.use(b)
		}
	}
	g.batches, g.size = append(g.batches, b), g.size+int64(b.MemorySize())
	if 4*g.size < g.context.Store.SpillBytes() {
		return nil
	}
	return g.flush()
}

func (g *retractionBuffer) flush() error {
	if len(g.batches) == 0 {
		return nil
	}
	g.context.Stats.NotePeak(core.RetractionMemory, g.size)
	all := vector.ConcatSharedBatches(g.batches...)
	g.batches, g.size = nil, 0
	return g.use(all)
}

// applyChanges returns a stored result with a change applied.
func applyChanges(c *Context, t *state.Table, changes func(core.Emitter) error) (*state.Table, error) {
	w := t.NewWriter()
	matcher, err := t.NewMatcher(c.Work)
	if err != nil {
		return nil, err
	}
	retractions := retractionBuffer{context: c, use: func(b *vector.Batch) error {
		c.Stats.RowsChanged += int64(b.Len)
		ids, err := matcher.ClaimPresent(b)
		if errors.Is(err, state.ErrRowMissing) {
			return core.ErrNegativeMultiplicity
		} else if err != nil {
			return err
		}
		return w.Delete(ids)
	}}
	err = changes(func(b *vector.Batch) error {
		retracted, inserted := core.BySign(asStored(t, b))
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
	if c.Memory.WrittenBytes < c.Store.SpillBytes() {
		c.Memory.WrittenBytes += int64(b.ValueBytes())
		c.Work.Resize(&c.Memory.Written, c.Memory.WrittenBytes)
	}
	return w.Append(b.Trimmed())
}

// replaceRows returns t holding exactly rows, and leaves alone those that it has already.
func replaceRows(c *Context, t *state.Table, rows func(core.Emitter) error) (*state.Table, error) {
	c.Begin()
	defer c.End()
	if t.Rows() == 0 {
		return applyChanges(c, t, rows)
	}
	matcher, err := t.NewMatcher(c.Work)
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
			return appendRows(c, w, b.Keep(core.RowsWhere(b.Len, func(i int) bool { return ids[i] < 0 })))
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
