package soak

import (
	"runtime"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"
)

// The same log is replayed over a database and over one twenty times its size.
func TestRecoveryWorkIsLinearInTheLogAlone(t *testing.T) {
	sizes := sizes{memory: 16 << 20}
	sizes.NoBackground = true
	var allocated []float64
	for _, rows := range []int{20_000, 400_000} {
		disk := vfs.NewCrashableMem()
		db, err := sizes.open(disk, "db")
		require.NoError(t, err)
		exec(t, db, "CREATE TABLE t (id bigint PRIMARY KEY, v float8); CREATE DYNAMIC TABLE doubled AS SELECT id, 2 * v FROM t")
		exec(t, db, "INSERT INTO t SELECT g, sqrt(g) FROM generate_series(1, $1::int) g", rows)
		exec(t, db, "REFRESH TABLE doubled")
		require.NoError(t, db.Close())
		db, err = sizes.open(disk, "db")
		require.NoError(t, err)
		for i := range 500 {
			exec(t, db, "INSERT INTO t VALUES ($1, 0)", rows+1+i)
		}
		crashed := disk.CrashClone(vfs.CrashCloneCfg{})
		require.NoError(t, db.Close())

		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		db, err = sizes.open(crashed, "db")
		runtime.ReadMemStats(&after)
		require.NoError(t, err)
		require.Equal(t, "500", value(t, db, "SELECT count(*) FROM doubled WHERE id > (SELECT max(id) - 500 FROM t)"))
		require.NoError(t, db.Close())
		allocated = append(allocated, float64(after.TotalAlloc-before.TotalAlloc)/1e6)
	}
	t.Logf("%.1f MB allocated", allocated)
	require.Less(t, allocated[1], 2*allocated[0])
}
