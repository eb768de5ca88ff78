package state

import (
	"slices"

	"github.com/deltaloom/deltaloom/state/internal/blob"
	"github.com/deltaloom/deltaloom/state/internal/wire"
)

// recover loads the checkpoint's outline, without its columns or pages, and replays the log.
func (s *Store) recover() (*Root, error) {
	if err := s.checkFormat(); err != nil {
		return nil, err
	}
	commits, loaded, err := s.load()
	if err != nil {
		return nil, err
	}
	ids, err := s.disk.StoredIDs()
	if err != nil {
		return nil, err
	}
	orphans := slices.DeleteFunc(ids, func(id uint64) bool { return loaded[id] != nil || s.hasLostRuns })
	if err := s.disk.SweepOrphans(orphans); err != nil {
		return nil, err
	}
	return s.replay(commits)
}

// load sets s.durable and s.outline, and returns the log and the value of each blob that the two refer to.
func (s *Store) load() (commits []loggedCommit, loaded map[uint64]any, err error) {
	defer blameData(&err)
	stored, err := s.disk.Get(blob.Key(kindRoot, 0))
	if err != nil {
		return nil, nil, err
	}
	s.durable, s.outline, loaded = &Root{}, outline{tables: map[*Table]*blob.Handle{}}, map[uint64]any{}
	if stored != nil {
		d := decoder{Reader: wire.NewReader(stored), store: s, loaded: loaded}
		if s.durable = d.root(); d.Err() != nil {
			return nil, nil, d.Err()
		}
	}
	commits, err = s.readLog(loaded)
	return commits, loaded, err
}
