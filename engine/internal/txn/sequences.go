package txn

import (
	"bytes"
	"encoding/binary"
	"sync"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/state"
)

// A reservation starts at so many values, and doubles each time that it runs out.
const shortestReservation, longestReservation = 32, 1024

// sequences keeps identity values that were never committed from being given out again.
//
// A commit stores how far its tables' sequences have come. A statement that ends without one may have
// shown its values too, so it first makes sure that a durable reservation covers them. A reservation
// reaches ahead, so that many statements share its sync. A crash skips the rest of it, and Close gives that back.
type sequences struct {
	mutex    sync.Mutex
	reserved map[*catalog.Sequence]*reservation
	// stored is the durable record, unless inDoubt is set.
	stored  []byte
	inDoubt bool
	closed  bool
}

type reservation struct{ shown, until, length int64 }

// A record has a table id, a slot and a value for each reservation.
const reservationSize = 24

// RestoreSequences moves sequences past their stored reservations. It must be called before any write.
func (m *Manager) RestoreSequences() (err error) {
	s := &m.sequences
	if s.stored, err = m.Store.Reservations(); err != nil {
		return err
	}
	if len(s.stored)%reservationSize != 0 {
		return sqlerr.New(sqlerr.DataCorrupted, "stored data is damaged: the reservations of identity values do not decode")
	}
	for record := s.stored; len(record) > 0; record = record[reservationSize:] {
		entry := m.Visible().Catalog.Entry(binary.LittleEndian.Uint64(record))
		if entry == nil {
			continue
		}
		slot, until := int(binary.LittleEndian.Uint64(record[8:])), int64(binary.LittleEndian.Uint64(record[16:]))
		for _, column := range entry.Columns {
			if column.Slot == slot && column.Sequence != nil && column.Sequence.SkipTo(until) {
				s.reserved[column.Sequence] = &reservation{shown: until, until: until}
			}
		}
	}
	return nil
}

// ReserveSequences must be called before the outcome of a statement that wrote to a table is shown, unless that is committed.
func (t *Tx) ReserveSequences(entry *catalog.Entry) error {
	m, isShort := t.manager, false
	if m.Transient {
		return nil
	}
	s := &m.sequences
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, column := range entry.Columns {
		last, used := column.LastGiven()
		if !used {
			continue
		} else if s.closed {
			return failure.ErrClosed
		}
		r := s.reserved[column.Sequence]
		if r == nil {
			r = &reservation{}
			s.reserved[column.Sequence] = r
		}
		if r.shown = last; r.length == 0 || column.Sequence.IsBefore(r.until, last) {
			r.length = min(max(2*r.length, shortestReservation), longestReservation)
			r.until, isShort = column.ValueAhead(r.length), true
		}
		isShort = isShort || s.inDoubt
	}
	if !isShort {
		return nil
	}
	return s.write(m.Store, t.base.Catalog)
}

// ReleaseSequence gives up the reservation of a sequence that is being set back.
func (t *Tx) ReleaseSequence(sequence *catalog.Sequence) error {
	s := &t.manager.sequences
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.closed || s.reserved[sequence] == nil {
		return nil
	}
	delete(s.reserved, sequence)
	return s.write(t.manager.Store, t.base.Catalog)
}

// save stores the reservations of a catalog that has just become durable, and forgets all others.
func (s *sequences) save(store *state.Store, committed *catalog.Catalog) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.reserved) == 0 && len(s.stored) == 0 {
		return nil
	}
	if err := s.write(store, committed); err != nil {
		return err
	}
	kept := map[*catalog.Sequence]*reservation{}
	s.each(committed, func(_ *catalog.Entry, column catalog.Column, r *reservation) { kept[column.Sequence] = r })
	s.reserved = kept
	return nil
}

// close gives back what is reserved and has not been shown.
func (s *sequences) close(store *state.Store, committed *catalog.Catalog) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.closed = true
	for _, r := range s.reserved {
		r.until = r.shown
	}
	return s.write(store, committed)
}

func (s *sequences) each(c *catalog.Catalog, visit func(*catalog.Entry, catalog.Column, *reservation)) {
	for _, entry := range c.Entries() {
		for _, column := range entry.Columns {
			if r := s.reserved[column.Sequence]; r != nil {
				visit(entry, column, r)
			}
		}
	}
}

// write leaves out a sequence that is not committed, as a crash would take that away too.
func (s *sequences) write(store *state.Store, committed *catalog.Catalog) error {
	var record []byte
	s.each(committed, func(entry *catalog.Entry, column catalog.Column, r *reservation) {
		for _, word := range [...]uint64{entry.ID, uint64(column.Slot), uint64(r.until)} {
			record = binary.LittleEndian.AppendUint64(record, word)
		}
	})
	if !s.inDoubt && bytes.Equal(record, s.stored) {
		return nil
	}
	err := store.SetReservations(record)
	s.stored, s.inDoubt = record, err != nil
	return err
}
