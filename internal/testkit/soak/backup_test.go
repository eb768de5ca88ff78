package soak

import (
	"context"
	"fmt"
	"path/filepath"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/state"
)

// A backup holds one of the states between its start and its end. Copying the
// files is what the command does when another process has the database open.
func TestBackupsWhileWriting(t *testing.T) {
	random, dir := seeded(*firstSeed), t.TempDir()
	sizes, steps := randomSizes(random), bank{}.history(random, min(4**faults, 400))
	db, err := sizes.open(nil, dir)
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	exec(t, db, steps[0].sql)

	var done atomic.Int64
	var writer sync.WaitGroup
	defer writer.Wait()
	writer.Go(func() {
		for i, step := range steps[1:] {
			_, err := db.Exec(t.Context(), step.sql)
			assert.NoError(t, err)
			done.Store(int64(i + 1))
		}
	})
	copies := 0
	for ; copies < 2 || int(done.Load()) < len(steps)-1; copies++ {
		first, target := done.Load(), filepath.Join(t.TempDir(), "new", "copy")
		if copies%2 == 0 {
			require.NoError(t, db.Backup(t.Context(), target))
		} else {
			require.NoError(t, state.BackupFiles(t.Context(), dir, target))
		}
		var possible []bank
		for _, step := range steps[first:min(int(done.Load())+2, len(steps))] {
			possible = append(possible, step.after)
		}
		restored, err := sizes.open(nil, target)
		require.NoError(t, err)
		next := requireOneOf(t, restored, possible...).history(random, 1)[0]
		exec(t, restored, next.sql)
		requireOneOf(t, restored, next.after)
		require.NoError(t, restored.Close())
	}
	t.Logf("%d backups restored", copies)
}

func TestAnUnfinishedBackupIsNeverTakenForData(t *testing.T) {
	random, disk := seeded(*firstSeed), vfs.NewCrashableMem()
	sizes, steps := sizes{memory: 1 << 20}, bank{}.history(random, 20)
	var copying atomic.Bool
	var crashed []*vfs.MemFS
	db, err := sizes.open(beforeWrites(disk, func(errorfs.Op) error {
		if copying.Load() {
			crashed = append(crashed, cutPower(disk, random))
		}
		return nil
	}), "db")
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	for _, step := range steps {
		exec(t, db, step.sql)
	}
	copying.Store(true)
	require.NoError(t, db.Backup(t.Context(), "copy"))
	copying.Store(false)

	refused := 0
	for _, disk := range crashed {
		restored, err := sizes.open(disk, "copy")
		if err != nil {
			refused++
			require.ErrorContains(t, err, "backup that was not finished")
			continue
		}
		requireOneOf(t, restored, bank{}, steps[len(steps)-1].after)
		require.NoError(t, restored.Close())
	}
	require.NotZero(t, refused)
}

func TestBackupTargets(t *testing.T) {
	db, target := open(t, engine.Memory), t.TempDir()
	exec(t, db, "CREATE TABLE t AS SELECT 7 AS n")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	require.Equal(t, "57014", codeOf(db.Backup(cancelled, target)))
	require.NoError(t, db.Backup(t.Context(), target))
	require.Contains(t, fmt.Sprint(db.Backup(t.Context(), target)), "not empty")
	require.Equal(t, "22023", codeOf(db.Backup(t.Context(), engine.Memory)))
	require.Equal(t, "7", value(t, open(t, target), "TABLE t"))
}
