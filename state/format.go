package state

import (
	"math/rand/v2"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/state/internal/blob"
	"github.com/deltaloom/deltaloom/state/internal/wire"
)

// FormatVersion covers every stored encoding, keys and the catalog included.
const FormatVersion = 2

// unfinishedBackup stands in for the format version until a backup is whole.
const unfinishedBackup = 0

const (
	kindFormat = 'f'
	kindRoot   = 'r'
	kindLog    = 'l'
)

// format is the value of the key that is read first.
type format struct{ version, identity uint64 }

func (f format) encode() []byte {
	var w wire.Writer
	w.Uint(f.version)
	w.Uint(f.identity)
	return w
}

func (s *Store) checkFormat() error {
	stored, err := s.disk.Get(blob.Key(kindFormat, 0))
	if err != nil {
		return err
	}
	if stored == nil {
		if empty, err := s.disk.IsEmpty(); err != nil {
			return err
		} else if !empty {
			return damaged("it has no format version, and may belong to another program")
		}
		return s.setFormat(FormatVersion)
	}
	r := wire.NewReader(stored)
	version := r.Uint()
	switch {
	case r.Err() != nil:
		return r.Err()
	case version == unfinishedBackup:
		return damaged("it is a backup that was not finished")
	case version > FormatVersion:
		return sqlerr.New(sqlerr.FeatureNotSupported,
			"the database has format version %d, and this release of Deltaloom reads versions up to %d", version, FormatVersion)
	}
	s.format = format{version, r.Uint()}
	return r.Err()
}

// Identity is a random number that tells the database from others, its backups included.
func (s *Store) Identity() uint64 { return s.format.identity }

// Format returns the version of what is stored. Nothing may be committed until it is FormatVersion.
func (s *Store) Format() int { return int(s.format.version) }

// Upgrade stores a root that has been converted, and raises the format version in the same write.
func (s *Store) Upgrade(root *Root) error {
	upgraded := format{FormatVersion, s.format.identity}
	s.checkpointing.Lock()
	defer s.checkpointing.Unlock()
	if err := s.replaceCheckpoint(root, s.outline, root.Version, blob.Item{Key: blob.Key(kindFormat, 0), Value: upgraded.encode()}); err != nil {
		return err
	}
	s.format = upgraded
	return nil
}

// setFormat also gives the database a new identity.
func (s *Store) setFormat(version uint64) error {
	s.format = format{version, rand.Uint64()}
	return s.set(kindFormat, s.format.encode())
}

// set durably writes the one key of a kind.
func (s *Store) set(kind byte, value []byte) error {
	wait, err := s.disk.Set(blob.Key(kind, 0), value, blob.Range{})
	if err != nil {
		return err
	}
	return wait()
}
