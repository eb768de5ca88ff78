package state

import (
	"context"
	"math"

	"github.com/deltaloom/deltaloom/state/internal/blob"
)

// InUse is all that may still be read or committed.
//
// A blob is in use if a root here, the stored checkpoint or the log leads to it, or if work that is
// still running has made it. Work can only come by a blob in those two ways, by taking a root or by
// making it, so every other blob is dead for good, however many pointers to it are left.
type InUse struct {
	// Latest are the roots that new work starts from, and Held the published ones that older work has.
	Latest, Held []*Root
	// Private roots are uncommitted. Their histories mean nothing yet.
	Private []*Root
	// Since is the Clock at which the oldest running work began, or else the present one.
	Since uint64
}

// Clock orders the making of blobs.
func (s *Store) Clock() uint64 { return s.disk.Clock() }

// Writes returns a number that changes whenever something is stored that may later be reclaimed.
func (s *Store) Writes() uint64 { return s.disk.Written() }

// Retained is the space that is taken although the latest roots do not need it.
type Retained struct {
	// ByWork is set if some comes back when a root is released or work ends.
	ByWork bool
	// ByCheckpoint is set if enough comes back with the next checkpoint to make one for that.
	ByCheckpoint bool
}

// Reclaim deletes the blobs that are not in use. It neglects a gain of no more than least bytes. Calls must not overlap.
func (s *Store) Reclaim(use InUse, least int64) (Retained, error) {
	s.disk.AwaitQueued()
	s.checkpointing.Lock()
	outlines := append([]outline{s.outline}, s.log.doubtful...)
	logged, logBytes := s.log.chunks()
	s.checkpointing.Unlock()

	var census blob.Census
	var unwritten, handles int64
	w := newWalker(func(h *blob.Handle) bool {
		isNew := census.Count(h)
		if isNew {
			unwritten, handles = unwritten+h.Unwritten(), handles+1
		}
		return isNew
	})
	gainOf := func(walk func()) int64 {
		before := census.Bytes
		walk()
		return census.Bytes - before
	}
	w.roots(use.Latest, true)
	// A checkpoint has to write what is unwritten, and frees of the log at least what the rows cannot account for.
	gain := max(logBytes-census.Bytes-unwritten, 0) - unwritten
	for _, o := range outlines {
		o.eachRecord(func(h *blob.Handle) { census.Count(h) })
	}
	held := gainOf(func() {
		w.roots(use.Held, true)
		w.roots(use.Private, false)
	})
	gain += gainOf(func() {
		for _, o := range outlines {
			for _, stored := range o.objects {
				w.object(stored.object, true)
			}
		}
		for _, c := range logged {
			w.chunkRows(c)
		}
	})
	s.chargeOutline(handles*handleBytes + w.versions*versionBytes)
	spared := s.disk.Condemn(&census, func(born uint64) bool { return born > use.Since })
	return Retained{ByWork: held+spared > 0, ByCheckpoint: s.disk.IsWorthFreeing(gain, least)}, s.disk.Sweep()
}

// What stays in memory for each blob, and for each version of a table, is about so large.
const handleBytes, versionBytes = 400, 300

// chargeOutline takes from the cache the memory that describes the blobs and versions, which cannot be written out.
func (s *Store) chargeOutline(bytes int64) {
	s.disk.Lend(bytes - s.outlineBytes)
	s.outlineBytes = bytes
}

// ReclaimAtClose deletes all that the stored checkpoint and the log do not need. Work that is still running fails as after Close.
func (s *Store) ReclaimAtClose() error {
	s.disk.BeginClosing()
	_, err := s.Reclaim(InUse{Since: math.MaxUint64}, 0)
	return err
}

// Shrink gives the space of deleted blobs back to the file system, if it is more than least bytes. Calls must not overlap.
func (s *Store) Shrink(ctx context.Context, least int64) error { return s.disk.Shrink(ctx, least) }

func (o outline) eachRecord(visit func(*blob.Handle)) {
	for _, handle := range o.tables {
		visit(handle)
	}
	for _, stored := range o.objects {
		visit(stored.handle)
	}
}
