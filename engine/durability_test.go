package engine_test

import (
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
)

// onLogSync returns an option under which each sync of the log first calls hook.
func onLogSync(fs vfs.FS, hook func() error) engine.Option {
	return tuning.With(tuning.Knobs{NoBackground: true, FS: errorfs.Wrap(fs, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if (op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData) && strings.HasSuffix(op.Path, ".log") {
			return hook()
		}
		return nil
	}))})
}

func TestACommitIsHiddenUntilItIsSyncedAndBlocksNoWriter(t *testing.T) {
	var stalling atomic.Bool
	stalled, resume := make(chan struct{}), make(chan struct{})
	db := openAt(t, "db", onLogSync(vfs.NewMem(), func() error {
		if stalling.Swap(false) {
			close(stalled)
			<-resume
		}
		return nil
	}))
	exec(t, db, summed)
	release := sync.OnceFunc(func() { close(resume) })
	defer release()

	stalling.Store(true)
	committed := make(chan error, 2)
	go func() { committed <- second(db.Exec(t.Context(), "INSERT INTO t VALUES (2)")) }()
	<-stalled
	next := begin(t, db.Begin)
	assert.Equal(t, "3", query(t, next, "SELECT * FROM total"))
	exec(t, next, "INSERT INTO t VALUES (4)")
	go func() { committed <- second(next.Commit(t.Context())) }()
	assert.Equal(t, "1|1", query(t, db, "SELECT * FROM total, t"))
	assert.Empty(t, committed)

	release()
	require.NoError(t, <-committed)
	require.NoError(t, <-committed)
	assert.Equal(t, "7", query(t, db, "SELECT * FROM total"))
}

func TestAFailedSyncLeavesTheDatabaseReadable(t *testing.T) {
	var failing atomic.Bool
	fs := vfs.NewCrashableMem()
	db, err := engine.Open("db", onLogSync(fs, func() error {
		if failing.Load() {
			return syscall.EIO
		}
		return nil
	}))
	require.NoError(t, err)
	exec(t, db, summed+"INSERT INTO t VALUES (2)")

	failing.Store(true)
	fails(t, db, "58030", "INSERT INTO t VALUES (4)")
	assert.Contains(t, fails(t, db, "58030", "INSERT INTO t VALUES (8)").Message, "reopened")
	assert.Equal(t, "6", query(t, db, "SELECT * FROM doubled"))
	afterCrash := fs.CrashClone(vfs.CrashCloneCfg{})
	requireCode(t, "58030", db.Close())

	db = openAt(t, "db", tuning.With(tuning.Knobs{FS: afterCrash}))
	assert.Equal(t, "22", query(t, db, "INSERT INTO t VALUES (8); SELECT * FROM doubled"))
}
