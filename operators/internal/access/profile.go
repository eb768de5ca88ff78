package access

import (
	"sync"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

// scanProfile is what one scan took from its table. Its methods do nothing on nil.
type scanProfile struct {
	mutex sync.Mutex
	// table is nil unless the scan ran as a query does.
	table *state.Table
	read  roaring.Bitmap
	// paths and walk are the indexes that it used.
	paths    []tablePath
	walk     orderedWalk
	lookedUp int64
}

// Chunks counts the chunks that a measured scan read and skipped.
func (o *Scan) Chunks() (read, skipped int) {
	p := o.profile
	if p.table == nil {
		return 0, 0
	}
	read = int(p.read.GetCardinality())
	return read, p.table.Chunks() - read
}

func (p *scanProfile) noteChunk(t *state.Table, chunk int) {
	if p == nil {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.table = t
	if chunk >= 0 {
		p.read.AddInt(chunk)
	}
}

func (p *scanProfile) noteLookup(rows int) {
	if p == nil {
		return
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	p.lookedUp += int64(rows)
}

func (p *scanProfile) notePath(path tablePath) {
	if p != nil && !path.isScan() {
		p.paths = append(p.paths, path)
	}
}

func (p *scanProfile) noteWalk(walk orderedWalk) {
	if p != nil {
		p.walk = walk
	}
}

// notingChunks returns an emitter for rows of t that end in their id, which notes the chunks that they come from.
func (p *scanProfile) notingChunks(t *state.Table, emit core.Emitter) core.Emitter {
	p.noteChunk(t, -1)
	p.paths = nil
	return func(b *vector.Batch) error {
		last := len(b.Cols) - 1
		for ids := b.Cols[last].Words; len(ids) > 0; {
			chunk := t.ChunkOf(ids[0])
			p.noteChunk(t, chunk)
			ids = ids[1:]
			if len(ids) > 0 && t.ChunkOf(ids[len(ids)-1]) == chunk {
				break // rows come in id order
			}
		}
		return emit(b.WithCols(b.Cols[:last]))
	}
}
