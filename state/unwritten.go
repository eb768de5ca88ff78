package state

import "github.com/deltaloom/deltaloom/state/internal/blob"

// unwritten lists the blobs of a root that are only in memory, and adds up their size.
func (r *Root) unwritten() (blobs []*blob.Handle, size int64) {
	var w *walker
	w = newWalker(func(h *blob.Handle) bool {
		if h.ID() == 0 && w.isNew(h) {
			blobs, size = append(blobs, h), size+h.Unwritten()
		}
		// All that a stored record refers to is stored.
		return false
	})
	w.roots([]*Root{r}, true)
	return blobs, size
}

// LimitUnwritten writes a root's blobs if they have outgrown their share of memory. That happens when a checkpoint
// cannot keep up with a writer, or cannot reach its long transaction. Only the one writer may call it.
func (s *Store) LimitUnwritten(root *Root) error {
	if 2*s.writerBound.Load() < 3*s.unwrittenLimit {
		return nil
	}
	blobs, size := root.unwritten()
	if size < s.unwrittenLimit {
		s.writerBound.Store(size)
		return nil
	}
	s.writerBound.Store(0)
	for _, h := range blobs {
		if err := h.Write(); err != nil {
			return err
		}
	}
	return nil
}
