package join

import (
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/operators/internal/core"
)

// smallBatches puts batches together before they are matched: an updated row's two versions usually have the same matches.
type smallBatches struct {
	use        core.Emitter
	waiting    []*vector.Batch
	rows, size int
}

func (g *smallBatches) add(b *vector.Batch) error {
	if g.rows+b.Len > vector.BatchSize/4 || g.size > vector.BatchBytes {
		if err := g.flush(); err != nil {
			return err
		}
	}
	g.waiting, g.rows, g.size = append(g.waiting, b), g.rows+b.Len, g.size+b.MemorySize()
	return nil
}

func (g *smallBatches) flush() error {
	if g.rows == 0 {
		return nil
	}
	b := g.waiting[0]
	if len(g.waiting) > 1 {
		b = vector.ConcatSharedBatches(g.waiting...)
	}
	g.waiting, g.rows, g.size = g.waiting[:0], 0, 0
	return g.use(b)
}
