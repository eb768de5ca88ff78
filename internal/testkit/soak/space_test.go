package soak

import (
	"fmt"
	"runtime/debug"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

const (
	bulkyRows  = "SELECT g AS id, repeat(md5(g::text), 8) AS body FROM generate_series(1, 40000) g"
	bulkyTable = "CREATE TABLE bulky AS " + bulkyRows
	bulkyBytes = 40000 * 8 * 32
)

// openWithoutCollector shows that no finalizer has a part in what follows.
func openWithoutCollector(t *testing.T, background bool) (*engine.DB, func() int64) {
	t.Helper()
	before := debug.SetGCPercent(-1)
	t.Cleanup(func() { debug.SetGCPercent(before) })
	disk, s := vfs.NewMem(), sizes{memory: 16 << 20}
	s.NoBackground = !background
	db, err := s.open(disk, "db")
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db, func() int64 { return sizeOf(t, disk, "db") }
}

func TestSpaceComesBack(t *testing.T) {
	all, one := []string{"CHECKPOINT", "close", "background"}, []string{"CHECKPOINT"}
	for name, c := range map[string]struct {
		sql     string
		endings []string
	}{
		"drop":     {bulkyTable + "; DROP TABLE bulky", one},
		"truncate": {bulkyTable + "; TRUNCATE bulky", one},
		"delete":   {bulkyTable + "; CHECKPOINT; DELETE FROM bulky WHERE id % 10 <> 0", all},
		"rollback": {"BEGIN; " + bulkyTable + "; ROLLBACK", one},
		"failure":  {bulkyTable + " WHERE 1 / (40000 - g) >= 0", all},
		"build":    {"CREATE DYNAMIC TABLE d AS SELECT DISTINCT body FROM (" + bulkyRows + ") b; DROP TABLE d", one},
	} {
		for _, ending := range c.endings {
			t.Run(name+"/"+ending, func(t *testing.T) {
				db, size := openWithoutCollector(t, ending == "background")
				_, err := db.Exec(t.Context(), c.sql)
				require.Equal(t, name == "failure", err != nil, err)
				switch ending {
				case "close":
					require.NoError(t, db.Close())
				case "background":
					require.Eventually(t, func() bool { return size() < bulkyBytes/2 }, time.Minute, 10*time.Millisecond)
					return
				default:
					exec(t, db, ending)
				}
				require.Less(t, size(), int64(bulkyBytes/4))
			})
		}
	}
}

// Each holder returns a function that counts the rows that it has and lets go of them.
var holders = map[string]func(*testing.T, *engine.DB) (finish func() int){
	"snapshot": func(t *testing.T, db *engine.DB) func() int {
		session := db.Session()
		value(t, session, "BEGIN; SELECT 1 FROM bulky LIMIT 1")
		return func() int {
			defer func() { require.NoError(t, session.Close()) }()
			rows, err := session.Query(t.Context(), "TABLE bulky")
			require.NoError(t, err)
			return countRows(t, rows)
		}
	},
	"result": func(t *testing.T, db *engine.DB) func() int {
		rows, err := db.Query(t.Context(), "BEGIN; TABLE bulky; COMMIT; TABLE bulky")
		require.NoError(t, err)
		return func() int { return countRows(t, rows) }
	},
	"subscription": func(t *testing.T, db *engine.DB) func() int {
		subscription, err := db.Subscribe(t.Context(), "bulky", engine.SubscribeOptions{Snapshot: true})
		require.NoError(t, err)
		return func() int {
			update, err := subscription.Next(t.Context())
			require.NoError(t, err)
			return countRows(t, update.Rows)
		}
	},
}

func countRows(t *testing.T, rows *engine.Rows) (n int) {
	for rows.Next() {
		n++
	}
	require.NoError(t, rows.Err())
	return n
}

func TestHoldersKeepTheirRowsAndNoLonger(t *testing.T) {
	for name, hold := range holders {
		t.Run(name, func(t *testing.T) {
			db, size := openWithoutCollector(t, false)
			exec(t, db, bulkyTable)
			finish := hold(t, db)
			exec(t, db, "DROP TABLE bulky; CHECKPOINT")
			require.Equal(t, 40000, finish())
			exec(t, db, "CHECKPOINT")
			require.Less(t, size(), int64(bulkyBytes/4))
		})
	}
}

func TestASavepointKeepsItsRowsAndAnIdleSnapshotNoOthers(t *testing.T) {
	db, size := openWithoutCollector(t, false)
	reader, writer := db.Session(), db.Session()
	value(t, reader, "BEGIN; SELECT 1")
	value(t, writer, "BEGIN; "+bulkyTable+"; SAVEPOINT filled; DROP TABLE bulky")
	exec(t, db, "CHECKPOINT")
	require.Equal(t, fmt.Sprint(bulkyBytes), value(t, writer, "ROLLBACK TO filled; SELECT sum(length(body)) FROM bulky"))
	require.NoError(t, writer.Close())
	exec(t, db, "CHECKPOINT")
	require.Less(t, size(), int64(bulkyBytes/4))
	require.NoError(t, reader.Close())
}

func TestDiskBytesIsTheSizeOfTheFiles(t *testing.T) {
	db, size := openWithoutCollector(t, false)
	for _, sql := range []string{bulkyTable, "DELETE FROM bulky WHERE id % 3 <> 0", "DROP TABLE bulky"} {
		exec(t, db, sql+"; CHECKPOINT")
		// Pebble may still be at work.
		require.Eventually(t, func() bool {
			stats, err := db.Stats()
			reported, _ := rowsOf(db, "SELECT pg_database_size(current_database())")
			return err == nil && stats.DiskBytes == size() && fmt.Sprint(reported) == fmt.Sprint([]int64{size()})
		}, time.Minute, 10*time.Millisecond)
	}
}
