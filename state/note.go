package state

import "github.com/deltaloom/deltaloom/state/internal/blob"

const kindNote = 'n'

// Note returns what SetNote last stored, or nil.
func (s *Store) Note() ([]byte, error) { return s.disk.Get(blob.Key(kindNote, 0)) }

// SetNote stores one value that belongs to no version, and that a backup leaves out.
func (s *Store) SetNote(value []byte) error { return s.set(kindNote, value) }
