package sqldriver

import (
	"os"
	"slices"
	"sync"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// sharedDB is a database that pools have opened by its directory.
type sharedDB struct {
	db      *engine.DB
	dir     os.FileInfo
	options databaseOptions
	users   int
}

var (
	sharedMutex sync.Mutex
	sharedDBs   []*sharedDB
)

// acquire opens a database, unless it is open under any spelling of its directory.
func acquire(dir string, options databaseOptions) (db *engine.DB, release func() error, err error) {
	if dir == engine.Memory {
		db, err := engine.Open(dir, options.forEngine()...)
		return db, db.Close, err
	}
	sharedMutex.Lock()
	defer sharedMutex.Unlock()
	shared := findShared(dir)
	if shared == nil {
		shared = &sharedDB{options: options}
		if shared.db, err = engine.Open(dir, options.forEngine()...); err != nil {
			return nil, nil, err
		}
		shared.dir, _ = os.Stat(dir) // without it no other pool finds this one, and the directory's lock refuses them
		sharedDBs = append(sharedDBs, shared)
	}
	if shared.options != options {
		return nil, nil, sqlerr.New(sqlerr.ObjectInUse, "database %q is already open with other options", dir)
	}
	shared.users++
	return shared.db, sync.OnceValue(shared.release), nil
}

func findShared(dir string) *sharedDB {
	info, err := os.Stat(dir)
	for _, shared := range sharedDBs {
		if err == nil && os.SameFile(shared.dir, info) {
			return shared
		}
	}
	return nil
}

func (s *sharedDB) release() error {
	sharedMutex.Lock()
	defer sharedMutex.Unlock()
	if s.users--; s.users > 0 {
		return nil
	}
	sharedDBs = slices.DeleteFunc(sharedDBs, func(other *sharedDB) bool { return other == s })
	return s.db.Close()
}
