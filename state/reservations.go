package state

import "github.com/deltaloom/deltaloom/state/internal/blob"

const kindReservations = 's'

// Reservations returns what SetReservations last stored, or nil.
func (s *Store) Reservations() ([]byte, error) { return s.disk.Get(blob.Key(kindReservations, 0)) }

// SetReservations durably stores how far sequences may have come. That belongs to no version, as no rollback undoes it.
func (s *Store) SetReservations(value []byte) error { return s.set(kindReservations, value) }
