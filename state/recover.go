package state

import (
	"github.com/deltaloom/deltaloom/state/internal/blob"
	"github.com/deltaloom/deltaloom/state/internal/wire"
)

// recover loads the checkpoint's outline, without its columns or pages, and replays the log.
func (s *Store) recover() (*Root, error) {
	if err := s.checkFormat(); err != nil {
		return nil, err
	}
	ids, err := s.disk.StoredIDs()
	if err != nil {
		return nil, err
	}
	loaded, err := s.load()
	if err != nil {
		return nil, err
	}
	root, err := s.replayLog(loaded)
	if err != nil {
		return nil, err
	}
	var lastPart uint64
	var orphans []uint64
	for _, id := range ids {
		if h, ok := loaded[id].(*blob.Handle); ok {
			lastPart = id + uint64(h.Parts())
		}
		if loaded[id] == nil && id > lastPart && !s.hasLostRuns {
			orphans = append(orphans, id)
		}
	}
	return root, s.disk.SweepOrphans(orphans)
}

// load sets s.durable and s.outline, and returns the value of each blob that they refer to.
func (s *Store) load() (loaded map[uint64]any, err error) {
	defer blameData(&err)
	stored, err := s.disk.Get(blob.Key(kindRoot, 0))
	if err != nil {
		return nil, err
	}
	s.durable, s.outline, loaded = &Root{}, outline{tables: map[*Table]*blob.Handle{}}, map[uint64]any{}
	if stored != nil {
		d := decoder{Reader: wire.NewReader(stored), store: s, loaded: loaded}
		if s.durable = d.root(); d.Err() != nil {
			return nil, d.Err()
		}
	}
	return loaded, nil
}
