package soak

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

// The lock is not the process's own, so one process can stand for two here.
func TestTheLockSurvivesACopyOfTheDirectory(t *testing.T) {
	dir, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(dir, link))
	db := open(t, dir)
	require.NoError(t, os.CopyFS(t.TempDir(), os.DirFS(dir)))
	for _, spelling := range []string{dir, dir + "/.", link} {
		_, err := engine.Open(spelling)
		require.Equal(t, "55006", codeOf(err), err)
	}
	_, err := vfs.Default.Lock(filepath.Join(dir, "LOCK"))
	require.Error(t, err, "Pebble's own lock is kept out")
	require.NoError(t, db.Close())

	lock, err := vfs.Default.Lock(filepath.Join(dir, "LOCK"))
	require.NoError(t, err)
	_, err = engine.Open(dir)
	require.Equal(t, "55006", codeOf(err), err)
	require.NoError(t, lock.Close())
	open(t, link)
}
