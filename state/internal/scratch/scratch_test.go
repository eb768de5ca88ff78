package scratch

import (
	"bytes"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

func newFile(t *testing.T, fs vfs.FS, limit int64) (*Space, *File) {
	space, err := InDirectory(fs, "/", limit)
	require.NoError(t, err)
	t.Cleanup(space.Close)
	file, err := space.Create()
	require.NoError(t, err)
	return space, file
}

func TestFreedRoomIsReusedAndNoValueIsOverwritten(t *testing.T) {
	const live, longest = 20, 100
	space, file := newFile(t, vfs.NewMem(), 2*live*longest)
	random := rand.New(rand.NewPCG(1, 2))
	var extents []Extent
	var values [][]byte
	for i := range 3000 {
		value := bytes.Repeat([]byte{byte(i)}, 1+random.IntN(longest))
		extent, err := file.Write(value)
		require.NoError(t, err)
		extents, values = append(extents, extent), append(values, value)
		for len(extents) > random.IntN(4*live) || len(extents) > live {
			at := random.IntN(len(extents))
			read, err := file.Read(extents[at])
			require.NoError(t, err)
			require.Equal(t, values[at], read)
			file.Free(extents[at])
			extents, values = slices.Delete(extents, at, at+1), slices.Delete(values, at, at+1)
		}
	}
	file.Close()
	size, _ := space.Usage()
	require.Zero(t, size)
}

func TestFilesShareTheLimit(t *testing.T) {
	space, first := newFile(t, vfs.NewMem(), 100)
	second, err := space.Create()
	require.NoError(t, err)
	_, err = first.Write(make([]byte, 60))
	require.NoError(t, err)
	_, err = second.Write(make([]byte, 60))
	require.Equal(t, sqlerr.ConfigurationLimitExceeded, sqlerr.CodeOf(err))
	first.Close()
	_, err = second.Write(make([]byte, 60))
	require.NoError(t, err)
}

func TestDamageIsNotReturned(t *testing.T) {
	_, file := newFile(t, vfs.NewMem(), 100)
	extent, err := file.Write([]byte("value"))
	require.NoError(t, err)
	_, err = file.handle.WriteAt([]byte("V"), 0)
	require.NoError(t, err)
	_, err = file.Read(extent)
	require.Equal(t, sqlerr.DataCorrupted, sqlerr.CodeOf(err))
}

type nearlyFull struct{ vfs.FS }

func (nearlyFull) GetDiskUsage(string) (vfs.DiskUsage, error) {
	return vfs.DiskUsage{AvailBytes: leftForCommits + 10, TotalBytes: 1 << 40}, nil
}

func TestTheEndOfTheDiskIsLeftForCommits(t *testing.T) {
	_, file := newFile(t, nearlyFull{vfs.NewMem()}, 100)
	_, err := file.Write(make([]byte, 10))
	require.NoError(t, err)
	_, err = file.Write(make([]byte, 11))
	require.Equal(t, sqlerr.DiskFull, sqlerr.CodeOf(err))
}

func TestAFileThatKeepsItsNameGoesOnClosingOrOnOpeningAgain(t *testing.T) {
	fs := vfs.NewMem()
	fs.UseWindowsSemantics(true)
	requireFiles := func(n int) {
		names, err := fs.List("/")
		require.NoError(t, err)
		require.Len(t, names, n)
	}
	space, closed := newFile(t, fs, 100)
	crashed, err := space.Create()
	require.NoError(t, err)
	requireFiles(2)
	closed.Close()
	requireFiles(1)
	require.NoError(t, crashed.handle.Close())
	crashed.handle = nil
	_, err = InDirectory(fs, "/", 100)
	require.NoError(t, err)
	requireFiles(0)
}

func TestClosingTheSpaceLeavesNothingInTheTemporaryDirectory(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("TMPDIR", dir)
	space := InTemporaryDirectory(100)
	file, err := space.Create()
	require.NoError(t, err)
	extent, err := file.Write([]byte("value"))
	require.NoError(t, err)
	space.Close()
	_, err = file.Read(extent)
	require.Equal(t, sqlerr.Shutdown, sqlerr.CodeOf(err))
	left, err := os.ReadDir(dir)
	require.NoError(t, err)
	require.Empty(t, left)
}
