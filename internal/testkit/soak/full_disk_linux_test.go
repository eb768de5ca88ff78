package soak

import (
	"fmt"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

// TestARealDiskFillsUp writes until a small tmpfs is full, makes it larger and goes on.
func TestARealDiskFillsUp(t *testing.T) {
	mount := t.TempDir()
	if err := syscall.Mount("tmpfs", mount, "tmpfs", 0, "size=32k"); err != nil {
		t.Skipf("cannot mount a tmpfs: %v", err)
	}
	t.Cleanup(func() { require.NoError(t, syscall.Unmount(mount, 0), "a file was left open") })
	requireNoLeaks(t)
	resize := func(bytes int64) {
		require.NoError(t, syscall.Mount("tmpfs", mount, "tmpfs", syscall.MS_REMOUNT, fmt.Sprint("size=", bytes)))
	}
	random, dir, state := seeded(*firstSeed), filepath.Join(mount, "db"), bank{}
	sizes := randomSizes(random)
	open := func() (*engine.DB, error) { return sizes.open(nil, dir) }
	rounds := max(*faults/10, 1)
	for range rounds {
		possible, err := runUntilError(open, state, state.history(random, 2000), func(*engine.DB, bank) {})
		require.Equal(t, "53100", codeOf(err), err)

		resize(1 << 30)
		db, err := open()
		require.NoError(t, err)
		state = requireOneOf(t, db, possible...)
		require.NoError(t, db.Close())

		var usage syscall.Statfs_t
		require.NoError(t, syscall.Statfs(mount, &usage))
		resize(int64(usage.Blocks-usage.Bfree)*int64(usage.Bsize) + random.Int64N(200<<10)) //nolint:unconvert // it is 32 bits wide on some systems
	}
	t.Logf("the disk filled up %d times", rounds)
}

// fillUntilError inserts until that fails with code, and returns how many rows the table then has.
func fillUntilError(t *testing.T, db *engine.DB, code string) int {
	const batch = 500
	exec(t, db, "CREATE TABLE IF NOT EXISTS t (body text)")
	rows, err := strconv.Atoi(value(t, db, "SELECT count(*) FROM t"))
	require.NoError(t, err)
	for range 1000 {
		_, err = db.Exec(t.Context(), "INSERT INTO t SELECT repeat(md5(g::text), 8) FROM generate_series(1, $1::int) g", batch)
		if err != nil {
			break
		}
		rows += batch
	}
	require.Equal(t, code, codeOf(err), err)
	require.Equal(t, fmt.Sprint(rows), value(t, db, "SELECT count(*) FROM t"))
	return rows
}

func requireResumed(t *testing.T, db *engine.DB, rows int) {
	// Nobody writes, so it must get over the failure by itself.
	require.Eventually(t, func() bool {
		stats, err := db.Stats()
		return err == nil && stats.Err == nil
	}, time.Minute, 10*time.Millisecond)
	exec(t, db, "INSERT INTO t VALUES ('')")
	require.Equal(t, fmt.Sprint(rows+1), value(t, db, "SELECT count(body) FROM t"))
	requireSound(t, db)
}

func TestARealDiskHasRoomAgain(t *testing.T) {
	mount := t.TempDir()
	if err := syscall.Mount("tmpfs", mount, "tmpfs", 0, "size=3m"); err != nil {
		t.Skipf("cannot mount a tmpfs: %v", err)
	}
	t.Cleanup(func() { require.NoError(t, syscall.Unmount(mount, 0), "a file was left open") })
	db := open(t, filepath.Join(mount, "db"), engine.WithMemoryLimit(16<<20))
	rows := fillUntilError(t, db, "53100")
	require.NoError(t, syscall.Mount("tmpfs", mount, "tmpfs", syscall.MS_REMOUNT, "size=100m"))
	requireResumed(t, db, rows)
}

func TestRealErrorsOfTooManyOpenFiles(t *testing.T) {
	db := open(t, t.TempDir(), engine.WithMemoryLimit(16<<20))
	var limit syscall.Rlimit
	require.NoError(t, syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit))
	restore := func() { require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)) }
	defer restore()
	require.NoError(t, syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Max: limit.Max}))
	rows := fillUntilError(t, db, "58030")
	restore()
	requireResumed(t, db, rows)
}
