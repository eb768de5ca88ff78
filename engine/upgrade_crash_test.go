package engine_test

import (
	"flag"
	"io/fs"
	"math/rand/v2"
	"path"
	"strconv"
	"sync"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
	"github.com/deltaloom/deltaloom/state"
)

var everyCrashPoint = flag.Bool("every-crash-point", false, "interrupt an upgrade at every file operation, and not at a sample")

const fixtureDir = "/db"

func (f fixture) inMemory(t *testing.T) *vfs.MemFS {
	disk := vfs.NewCrashableMem()
	require.NoError(t, disk.MkdirAll(fixtureDir, 0o755))
	entries, err := fs.ReadDir(f.files, ".")
	require.NoError(t, err)
	for _, entry := range entries {
		data, err := fs.ReadFile(f.files, entry.Name())
		require.NoError(t, err)
		file, err := disk.Create(path.Join(fixtureDir, entry.Name()), vfs.WriteCategoryUnspecified)
		require.NoError(t, err)
		_, err = file.Write(data)
		require.NoError(t, err)
		require.NoError(t, file.Sync())
		require.NoError(t, file.Close())
	}
	for _, name := range []string{fixtureDir, "/"} {
		dir, err := disk.OpenDir(name)
		require.NoError(t, err)
		require.NoError(t, dir.Sync())
		require.NoError(t, dir.Close())
	}
	return disk
}

// openWatching opens a database, and calls before ahead of each operation that changes its files meanwhile.
func openWatching(disk vfs.FS, before func() error) {
	var mutex sync.Mutex
	watched := errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind.ReadOrWrite() != errorfs.OpIsWrite || op.Kind == errorfs.OpFileClose {
			return nil
		}
		mutex.Lock()
		defer mutex.Unlock()
		return before()
	}))
	if db, err := engine.Open(fixtureDir, fixtureOptions(tuning.Knobs{FS: watched})...); err == nil {
		_ = db.Close() // what it leaves is checked
	}
}

func formatOn(t *testing.T, disk *vfs.MemFS) int {
	store, _, err := state.Open(fixtureDir, state.Options{FS: disk.CrashClone(vfs.CrashCloneCfg{})})
	require.NoError(t, err)
	defer func() { require.NoError(t, store.Close()) }()
	return store.Format()
}

func (f fixture) requireUsable(t *testing.T, disk vfs.FS) {
	db := openAt(t, fixtureDir, fixtureOptions(tuning.Knobs{FS: disk})...)
	f.requireWhole(t, db)
	writeToFixture(t, db)
	requireWritten(t, db)
	require.NoError(t, db.Close())
}

func TestUpgradeSurvivesCrashesAndErrors(t *testing.T) {
	for _, f := range fixtures(t)[:2*(state.FormatVersion-1)] {
		t.Run(f.name, func(t *testing.T) {
			random, disk := rand.New(rand.NewPCG(1, 2)), f.inMemory(t)
			var crashes []*vfs.MemFS
			openWatching(disk, func() error {
				crashes = append(crashes, disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 50 * random.IntN(3), RNG: random}))
				return nil
			})
			require.Less(t, formatOn(t, crashes[0]), state.FormatVersion)
			upgradedAt := 0
			for formatOn(t, crashes[upgradedAt]) < state.FormatVersion {
				upgradedAt++
			}
			t.Logf("%d operations, of which the upgrade takes %d", len(crashes), upgradedAt)
			for point, crashed := range crashes {
				if !*everyCrashPoint && point != upgradedAt-1 && point != upgradedAt {
					continue
				}
				// A subtest lets go of its databases when it ends.
				t.Run(strconv.Itoa(point), func(t *testing.T) {
					f.requireUsable(t, crashed)

					full, operations := f.inMemory(t), 0
					openWatching(full, func() error {
						if operations++; operations >= point {
							return syscall.ENOSPC
						}
						return nil
					})
					f.requireUsable(t, full)
				})
			}
		})
	}
}
