package state

import (
	"math"

	"github.com/deltaloom/deltaloom/state/internal/blob"
)

// Failure returns the write error since which nothing has reached the disk, or nil.
func (s *Store) Failure() error { return s.disk.Failure() }

// IsLasting reports whether an error leaves it in doubt what the disk holds, so that Resume cannot succeed.
func IsLasting(failure error) bool { return blob.IsLasting(failure) }

// Resume ends a failure, if its cause has passed. root is the last acknowledged one. It is stored
// whole, and the commits that failed after it are undone. None of those may still be waiting.
func (s *Store) Resume(root *Root) error {
	s.checkpointing.Lock()
	defer s.checkpointing.Unlock()
	if err := s.disk.Thaw(); err != nil {
		return err
	}
	return s.replaceCheckpoint(root, s.outline, math.MaxUint64)
}
