package blob

import (
	"bytes"
	"math/rand/v2"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"
)

// The failure falls within a flush, so that Pebble must read tables that are partly or wholly held in memory.
func TestAFrozenStoreIsReadableAndThawsWhole(t *testing.T) {
	for failAt := range int64(24) {
		disk := vfs.NewCrashableMem()
		require.NoError(t, disk.MkdirAll("db", 0o755))
		require.NoError(t, SyncDir(disk, ""))
		var armed atomic.Bool
		var changes atomic.Int64
		d, err := Open(errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
			isChange := op.Kind == errorfs.OpCreate || op.Kind == errorfs.OpFileWrite
			if isChange && armed.Load() && changes.Add(1) > failAt {
				return syscall.ENOSPC
			}
			return nil
		})), "db", nil, 16<<20)
		require.NoError(t, err)
		random, values := rand.New(rand.NewPCG(uint64(failAt), 0)), map[uint64][]byte{}
		for i := range 40 {
			value := bytes.Repeat([]byte{byte(i)}, 1+random.IntN(5000))
			id, err := d.put(value, nil)
			require.NoError(t, err)
			values[id] = value
		}
		requireValues := func(d *Disk) {
			for id, want := range values {
				got, err := d.Get(Key(kindBlob, id))
				require.NoError(t, err)
				require.Equal(t, want, got)
			}
		}
		armed.Store(true)
		require.NoError(t, d.db.Flush())
		require.Error(t, d.Failure())
		requireValues(d)
		require.ErrorIs(t, d.Thaw(), syscall.ENOSPC)

		armed.Store(false)
		require.NoError(t, d.Thaw())
		requireValues(d)
		crashed, err := Open(disk.CrashClone(vfs.CrashCloneCfg{}), "db", nil, 16<<20)
		require.NoError(t, err)
		requireValues(crashed)
		require.NoError(t, crashed.Close())
		require.NoError(t, d.Close())
	}
}
