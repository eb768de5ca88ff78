package blob

import (
	"bytes"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2"
	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

func openDisk(t *testing.T, dir string) *Disk {
	d, err := Open(vfs.Default, dir, nil, 1<<20)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, d.Close()) })
	return d
}

func filesOf(t *testing.T, dir, pattern string) []string {
	names, err := filepath.Glob(filepath.Join(dir, pattern))
	require.NoError(t, err)
	return names
}

func TestOldLogsAreDeleted(t *testing.T) {
	dir := t.TempDir()
	d := openDisk(t, dir)
	for range 3 {
		_, err := d.put([]byte("value"), nil)
		require.NoError(t, err)
		require.NoError(t, d.db.Flush())
	}
	require.NoError(t, d.Close())
	require.Len(t, filesOf(t, dir, "*.log"), 1)
}

// Pebble rewrites a value file once most of it is dead.
func TestRewritingAValueFile(t *testing.T) {
	for _, isDamaged := range []bool{false, true} {
		dir, value := t.TempDir(), bytes.Repeat([]byte{'v'}, 5000)
		d := openDisk(t, dir)
		for range 20 {
			_, err := d.put(value, nil)
			require.NoError(t, err)
		}
		require.NoError(t, d.Close())
		path := filesOf(t, dir, "*.blob")[0]
		if isDamaged {
			content, err := os.ReadFile(path)
			require.NoError(t, err)
			content[100]++
			require.NoError(t, os.WriteFile(path, content, 0o600))
		}

		d = openDisk(t, dir)
		require.NoError(t, d.db.DeleteRange(Key(kindBlob, 3), Key(kindBlob, 99), pebble.Sync))
		require.NoError(t, d.db.Compact(t.Context(), []byte{0}, []byte{0xff}, false))
		require.Eventually(t, func() bool {
			require.NoError(t, d.db.Set([]byte("z"), nil, pebble.NoSync))
			require.NoError(t, d.db.Flush())
			rewrites := d.db.Metrics().Compact
			return rewrites.BlobFileRewriteCount > 0
		}, time.Minute, 200*time.Millisecond)

		stored, err := d.Get(Key(kindBlob, 2))
		require.NoError(t, err)
		require.Equal(t, value, stored)
		_, err = d.Get(Key(kindBlob, 1))
		require.Equal(t, isDamaged, sqlerr.CodeOf(err) == sqlerr.DataCorrupted, err)
		require.NoError(t, d.Close())
		_, err = os.Stat(path)
		require.Equal(t, isDamaged, err == nil, "only a sound file is replaced")
	}
}

// A log can hold many range deletions that start at one key. Fragmented in one memtable, 2,000 of them take over 100 MB.
func TestRecoveringOverlappingDeletionsTakesLittleMemory(t *testing.T) {
	fs := vfs.NewCrashableMem()
	require.NoError(t, fs.MkdirAll("db", 0o755))
	require.NoError(t, SyncDir(fs, ""))
	d, err := Open(fs, "db", nil, 256<<20)
	require.NoError(t, err)
	// Memtables start small and grow.
	for range 12 {
		_, err = d.put(make([]byte, 1<<20), nil)
		require.NoError(t, err)
	}
	for version := range uint64(2000) {
		require.NoError(t, d.db.Set(Key('r', 0), make([]byte, 500), pebble.NoSync))
		require.NoError(t, d.db.DeleteRange(Key('l', 0), Key('l', version+1), pebble.Sync))
	}
	crashed := fs.CrashClone(vfs.CrashCloneCfg{})
	allocatedBy := func(work func()) uint64 {
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		work()
		runtime.ReadMemStats(&after)
		return after.TotalAlloc - before.TotalAlloc
	}
	flushing := allocatedBy(func() { require.NoError(t, d.Close()) })
	recovering := allocatedBy(func() { d, err = Open(crashed, "db", nil, 256<<20) })
	require.NoError(t, err)
	require.NoError(t, d.Close())
	require.Less(t, 3*recovering, flushing)
}
