package soak

import (
	"strconv"
	"sync/atomic"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"
)

func TestIdentityValuesAreNotGivenTwice(t *testing.T) {
	const (
		table  = "CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY, n int CHECK (n > 0)); "
		insert = "INSERT INTO t (n) VALUES (1); "
	)
	// next is what PostgreSQL gives after a clean restart. After a crash it may give a later value.
	for name, c := range map[string]struct {
		sql       string
		next      int
		isInexact bool
	}{
		"committed":  {table + insert + insert, 3, false},
		"rollback":   {table + insert + "BEGIN; " + insert + insert + "ROLLBACK", 4, true},
		"failure":    {table + "INSERT INTO t (n) VALUES (0)", 2, true},
		"open":       {table + "BEGIN; INSERT INTO t (n) SELECT generate_series(1, 5000)", 5001, true},
		"savepoint":  {"BEGIN; " + table + "SAVEPOINT s; " + insert + "ROLLBACK TO s; COMMIT", 2, true},
		"restart":    {table + "BEGIN; " + insert + "ROLLBACK; TRUNCATE t RESTART IDENTITY", 1, false},
		"no restart": {table + "BEGIN; " + insert + "TRUNCATE t RESTART IDENTITY; " + insert + insert + "ROLLBACK", 2, true},
		"descending": {"CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY (START -1 INCREMENT -1), n int); BEGIN; " + insert + "ROLLBACK", 2, true},
	} {
		t.Run(name, func(t *testing.T) {
			disk, sizes := vfs.NewCrashableMem(), sizes{memory: 16 << 20}
			db, err := sizes.open(disk, "db")
			require.NoError(t, err)
			_, err = db.Session().Exec(t.Context(), c.sql)
			require.Equal(t, name == "failure", err != nil, err)
			crashed := disk.CrashClone(vfs.CrashCloneCfg{})
			require.NoError(t, db.Close())
			for _, fs := range []*vfs.MemFS{disk, crashed} {
				// A run that gives no value must not forget those of the run before.
				db, err = sizes.open(fs, "db")
				require.NoError(t, err)
				exec(t, db, "CREATE TABLE other (n int)")
				require.NoError(t, db.Close())
				db, err = sizes.open(fs, "db")
				require.NoError(t, err)
				next, err := strconv.Atoi(value(t, db, "INSERT INTO t (n) VALUES (1) RETURNING abs(id)"))
				require.NoError(t, err)
				require.GreaterOrEqual(t, next, c.next)
				if fs == disk || !c.isInexact {
					require.Equal(t, c.next, next)
				}
				require.NoError(t, db.Close())
			}
		})
	}
}

func TestIdentityValuesShareSyncs(t *testing.T) {
	var syncs atomic.Int64
	db, err := sizes{memory: 16 << 20}.open(beforeWrites(vfs.NewMem(), func(op errorfs.Op) error {
		if isSync(op) {
			syncs.Add(1)
		}
		return nil
	}), "db")
	require.NoError(t, err)
	session := db.Session()
	value(t, session, "CREATE TABLE t (id serial); BEGIN")
	syncs.Store(0)
	for range 1000 {
		value(t, session, "INSERT INTO t DEFAULT VALUES")
	}
	require.Less(t, syncs.Load(), int64(10))
	require.NoError(t, db.Close())
}
