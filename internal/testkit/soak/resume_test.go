package soak

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

func isSync(op errorfs.Op) bool {
	return op.Kind == errorfs.OpFileSync || op.Kind == errorfs.OpFileSyncData || op.Kind == errorfs.OpFileSyncTo
}

// outage fails every change but a sync while it is on, and cuts the power now and then while it is being got over.
type outage struct {
	disk *vfs.MemFS
	// countdown is how many changes work before it starts. It is off while that is negative.
	countdown atomic.Int64
	watching  atomic.Bool
	luck      *rand.Rand
	crashes   chan *vfs.MemFS
}

func (o *outage) before(op errorfs.Op) error {
	if o.watching.Load() && o.luck.IntN(4) == 0 && len(o.crashes) < cap(o.crashes) {
		o.crashes <- cutPower(o.disk, o.luck)
	}
	switch left := o.countdown.Load(); {
	case left < 0 || isSync(op):
		return nil
	case left > 0:
		o.countdown.CompareAndSwap(left, left-1)
		return nil
	}
	return pick(o.luck, syscall.ENOSPC, syscall.EMFILE)
}

// shortWrites lets a write that fails leave half of its bytes, as a disk does that fills up.
type shortWrites struct{ vfs.FS }

func (fs shortWrites) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	file, err := fs.FS.Create(name, category)
	if err != nil {
		return nil, err
	}
	return shortFile{file}, nil
}

type shortFile struct{ vfs.File }

func (f shortFile) Write(p []byte) (int, error) {
	n, err := f.File.Write(p[:len(p)/2])
	if err != nil {
		return n, err
	}
	rest, err := f.File.Write(p[n:])
	return n + rest, err
}

// TestPassingErrors interrupts a history with outages. Each time the failed step must be
// undone, a snapshot must last, and writing must go on, in the same open database.
func TestPassingErrors(t *testing.T) {
	requireNoLeaks(t)
	outages, crashes := 0, 0
	for seed := *firstSeed; seed < *firstSeed+uint64(*faults/8); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := seeded(seed)
			o := &outage{disk: vfs.NewCrashableMem(), luck: seeded(random.Uint64()), crashes: make(chan *vfs.MemFS, 2)}
			o.countdown.Store(-1)
			sizes, steps := randomSizes(random), bank{}.history(random, 40)
			db, err := sizes.open(shortWrites{beforeWrites(o.disk, o.before)}, "db")
			require.NoError(t, err)
			exec(t, db, steps[0].sql)
			o.countdown.Store(random.Int64N(30))
			for i := 1; i < len(steps); i++ {
				before := steps[i-1].after
				snapshot := db.Session()
				value(t, snapshot, "BEGIN; TABLE ledger")
				if _, err := rowsOf(db, steps[i].sql); err != nil {
					outages++
					require.Contains(t, []string{"53100", "58030"}, codeOf(err), err)
					require.NotContains(t, err.Error(), "reopened")
					require.Equal(t, fmt.Sprint(len(before.ledger)), value(t, db, "SELECT count(account) FROM ledger"))

					o.watching.Store(true)
					o.countdown.Store(-1)
					exec(t, db, "BEGIN READ WRITE; COMMIT")
					o.watching.Store(false)
					for ; len(o.crashes) > 0; crashes++ {
						requireDiskHolds(t, sizes, <-o.crashes, before, steps[i].after)
					}
					requireDiskHolds(t, sizes, cutPower(o.disk, random), before)
					require.NoError(t, before.compare(db))
					exec(t, db, steps[i].sql)
					o.countdown.Store(random.Int64N(60))
				}
				require.Equal(t, fmt.Sprint(len(before.ledger)), value(t, snapshot, "SELECT count(account) FROM ledger"))
				require.NoError(t, snapshot.Close())
			}
			o.countdown.Store(-1)
			require.NoError(t, db.Close())
			requireDiskHolds(t, sizes, cutPower(o.disk, random), steps[len(steps)-1].after)
		})
	}
	require.NotZero(t, outages)
	t.Logf("%d outages, and %d power cuts while they ended", outages, crashes)
}

func requireDiskHolds(t *testing.T, sizes sizes, disk vfs.FS, possible ...bank) {
	t.Helper()
	db, err := sizes.open(disk, "db")
	require.NoError(t, err)
	requireOneOf(t, db, possible...)
	require.NoError(t, db.Close())
}

// Commits share syncs, so one outage meets several of them.
func TestErrorsAmongConcurrentWriters(t *testing.T) {
	disk, luck := vfs.NewCrashableMem(), seeded(*firstSeed)
	var failing atomic.Bool
	db, err := sizes{memory: 16 << 20}.open(beforeWrites(disk, func(op errorfs.Op) error {
		if failing.Load() && !isSync(op) && luck.IntN(10) == 0 {
			return syscall.ENOSPC
		}
		return nil
	}), "db")
	require.NoError(t, err)
	exec(t, db, "CREATE TABLE t (n int PRIMARY KEY)")
	failing.Store(true)
	const writers, each = 4, 100
	var acknowledged [writers * each]bool
	var group sync.WaitGroup
	for writer := range writers {
		group.Go(func() {
			for n := writer * each; n < (writer+1)*each; n++ {
				_, err := db.Exec(t.Context(), "INSERT INTO t VALUES ($1)", n)
				acknowledged[n] = err == nil
			}
		})
	}
	group.Wait()
	failing.Store(false)
	exec(t, db, "BEGIN READ WRITE; COMMIT")
	shown := strings.Fields(value(t, db, "TABLE t"))
	require.Contains(t, acknowledged, true)
	require.Contains(t, acknowledged, false)
	for n, isAcknowledged := range acknowledged {
		if isAcknowledged {
			require.Contains(t, shown, fmt.Sprint(n))
		}
	}
	crashed, err := sizes{memory: 16 << 20}.open(disk.CrashClone(vfs.CrashCloneCfg{}), "db")
	require.NoError(t, err)
	require.Equal(t, shown, strings.Fields(value(t, crashed, "TABLE t")))
	require.NoError(t, crashed.Close())
	require.NoError(t, db.Close())
}

func TestASyncErrorIsNotRetried(t *testing.T) {
	var failOnce atomic.Bool
	db, err := sizes{memory: 16 << 20}.open(beforeWrites(vfs.NewMem(), func(op errorfs.Op) error {
		if isSync(op) && failOnce.Swap(false) {
			return syscall.ENOSPC
		}
		return nil
	}), "db")
	require.NoError(t, err)
	exec(t, db, "CREATE TABLE t AS SELECT 1 AS n")
	failOnce.Store(true)
	_, err = db.Exec(t.Context(), "INSERT INTO t VALUES (2)")
	require.Equal(t, "53100", codeOf(err), err)
	for _, sql := range []string{"INSERT INTO t VALUES (3)", "CHECKPOINT", "CREATE DYNAMIC TABLE d AS TABLE t"} {
		_, err = db.Exec(t.Context(), sql)
		require.ErrorContains(t, err, "until it is reopened")
	}
	require.Equal(t, "1", value(t, db, "TABLE t"))
	require.Error(t, db.Close())
}

func TestRemovalErrorsFailNothing(t *testing.T) {
	disk := vfs.NewMem()
	var failing atomic.Bool
	db, err := sizes{memory: 16 << 20}.open(beforeWrites(disk, func(op errorfs.Op) error {
		if op.Kind == errorfs.OpRemove && failing.Load() {
			return syscall.EIO
		}
		return nil
	}), "db")
	require.NoError(t, err)
	failing.Store(true)
	exec(t, db, bulkyTable+"; CHECKPOINT; DROP TABLE bulky; CHECKPOINT; CREATE TABLE t (n int)")
	require.Greater(t, sizeOf(t, disk, "db"), int64(bulkyBytes))
	failing.Store(false)
	exec(t, db, "CHECKPOINT")
	require.Less(t, sizeOf(t, disk, "db"), int64(bulkyBytes/4))
	requireHealthy(t, db)
	require.NoError(t, db.Close())
}

func requireHealthy(t *testing.T, db *engine.DB) {
	t.Helper()
	stats, err := db.Stats()
	require.NoError(t, err)
	require.NoError(t, stats.Err)
}
