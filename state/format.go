package state

import (
	"math/rand/v2"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/state/internal/blob"
	"github.com/deltaloom/deltaloom/state/internal/wire"
)

// FormatVersion covers every stored encoding, keys and the catalog included.
const FormatVersion = 1

// unfinishedBackup stands in for the format version until a backup is whole.
const unfinishedBackup = 0

const (
	kindFormat = 'f'
	kindRoot   = 'r'
	kindLog    = 'l'
)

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
	switch version := r.Uint(); {
	case r.Err() != nil:
		return r.Err()
	case version == unfinishedBackup:
		return damaged("it is a backup that was not finished")
	case version != FormatVersion:
		return sqlerr.New(sqlerr.FeatureNotSupported,
			"the database has format version %d, and this release of Deltaloom reads version %d", version, FormatVersion)
	}
	s.identity = r.Uint()
	return r.Err()
}

// Identity is a random number that tells the database from others, its backups included.
func (s *Store) Identity() uint64 { return s.identity }

// setFormat also gives the database a new identity.
func (s *Store) setFormat(version uint64) error {
	s.identity = rand.Uint64()
	var w wire.Writer
	w.Uint(version)
	w.Uint(s.identity)
	return s.set(kindFormat, w)
}

// set durably writes the one key of a kind.
func (s *Store) set(kind byte, value []byte) error {
	wait, err := s.disk.Set(blob.Key(kind, 0), value, blob.Range{})
	if err != nil {
		return err
	}
	return wait()
}
