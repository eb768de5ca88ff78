package state

import "github.com/deltaloom/deltaloom/state/internal/blob"

// Checkpoint durably stores a whole root, and drops the log up to its version.
// It ignores a root that is older than the stored one, and writes only the objects that differ from it.
func (s *Store) Checkpoint(root *Root) error { return s.checkpoint(root, false) }

// Rewrite is Checkpoint that writes every object, so that no damage to its stored record outlasts it.
func (s *Store) Rewrite(root *Root) error { return s.checkpoint(root, true) }

func (s *Store) checkpoint(root *Root, anew bool) error {
	s.checkpointing.Lock()
	defer s.checkpointing.Unlock()
	if root == s.durable || root.Version < s.durable.Version {
		return nil
	}
	earlier := s.outline
	if anew {
		earlier = outline{}
	}
	return s.replaceCheckpoint(root, earlier, root.Version)
}

// replaceCheckpoint stores root, and drops the log up to a version.
//
// A checkpoint bounds the log that recovery must replay, and lets unwritten blobs leave memory. It writes
// the new blobs without syncing, and then replaces the root's record and deletes the commits in one synced
// batch. Writes become durable in order and blobs are never overwritten, so a crash leaves the old checkpoint
// with its log, or the new one with all that it refers to. The old one's blobs are deleted only after that.
func (s *Store) replaceCheckpoint(root *Root, earlier outline, through uint64, also ...blob.Item) error {
	record, written, err := s.writeOutline(root, earlier)
	if err != nil {
		return err
	}
	wait, err := s.disk.Set(blob.Key(kindRoot, 0), record, s.log.through(through), also...)
	if err != nil {
		return err
	}
	if err := wait(); err != nil {
		s.log.doubtful = append(s.log.doubtful, written)
		return err
	}
	s.durable, s.outline, s.log.doubtful = root, written, nil
	retired, size := s.log.trim(through)
	s.disk.NoteDeleted(size)
	// The root is stored whatever becomes of the tidying, and the next write reports a failure.
	if s.disk.Sweep() == nil && retired > logWorkLimit/2 {
		_ = s.disk.Flush()
	}
	return nil
}

// NeedsCheckpoint reports whether root holds too much unwritten data, or recovery would replay too much.
func (s *Store) NeedsCheckpoint(root *Root) bool {
	if s.log.isLong() {
		return true
	}
	if s.unwrittenBound.Load() < s.unwrittenLimit {
		return false
	}
	// Most of what was counted has usually been merged away since.
	_, unwritten := root.unwritten()
	s.unwrittenBound.Store(unwritten)
	return 4*unwritten > 3*s.unwrittenLimit
}
