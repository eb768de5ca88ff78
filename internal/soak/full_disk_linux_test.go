package soak

import (
	"fmt"
	"path/filepath"
	"syscall"
	"testing"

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
