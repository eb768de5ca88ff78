package engine_test

import (
	"errors"
	"math/rand/v2"
	"sync"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/dialect/mysql"
	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
)

// ingest stores each offset in [from, to) as a row of t, then calls each function in more.
func ingest(t *testing.T, db *engine.DB, source string, from, to int64, more ...func() error) (uint64, error) {
	return db.Ingest(t.Context(), source, from, to, func(tx engine.Runner) error {
		var rows []struct{ V int64 }
		for v := from; v < to; v++ {
			rows = append(rows, struct{ V int64 }{v})
		}
		_, err := engine.Append(t.Context(), tx, "t", rows)
		for _, step := range more {
			err = errors.Join(err, step())
		}
		return err
	})
}

func offsetOf(t *testing.T, db *engine.DB, source string) int64 {
	t.Helper()
	at, err := db.Offset(t.Context(), source)
	require.NoError(t, err)
	return at
}

func TestIngest(t *testing.T) {
	db := open(t, "CREATE TABLE t (v bigint)")
	broken := errors.New("broken")
	assert.ErrorIs(t, second(ingest(t, db, "a", 0, 3, func() error { return broken })), broken)
	assert.Panics(t, func() { _, _ = ingest(t, db, "a", 0, 3, func() error { panic("boom") }) })
	assert.Zero(t, offsetOf(t, db, "a"))

	version, err := ingest(t, db, "a", 0, 3)
	require.NoError(t, err)
	assert.EqualValues(t, 2, version)
	for _, to := range []int64{2, 3} {
		replayed, err := ingest(t, db, "a", 0, to)
		require.NoError(t, err)
		assert.Equal(t, version, replayed)
	}
	assert.ErrorIs(t, second(ingest(t, db, "a", 2, 5)), engine.ErrOffsetMismatch)
	assert.Contains(t, requireCode(t, "55000", second(ingest(t, db, "a", 4, 5))).Message, "stands at offset 3")
	for _, err := range []error{second(ingest(t, db, "a", 3, 3)), second(ingest(t, db, "a", -1, 9)), second(ingest(t, db, "", 0, 1))} {
		requireCode(t, "22023", err)
	}
	// A function that hides its statement's failure cannot move the offset either.
	requireCode(t, "25P02", second(db.Ingest(t.Context(), "a", 3, 4, func(tx engine.Runner) error {
		_, _ = tx.Exec(t.Context(), "SELECT 1 / 0")
		return nil
	})))
	require.NoError(t, second(ingest(t, db, "b", 0, 1)))
	assert.Equal(t, []int64{3, 1, 0}, []int64{offsetOf(t, db, "a"), offsetOf(t, db, "b"), offsetOf(t, db, "c")})
	assert.Equal(t, "0 0 1 2", query(t, db, "SELECT v FROM t ORDER BY v"))
}

func TestRivalConsumersStoreEachBatchOnce(t *testing.T) {
	db := open(t, "CREATE TABLE t (v bigint)", mysql.Dialect())
	var consumers sync.WaitGroup
	for range 4 {
		consumers.Go(func() {
			for from := int64(0); from < 100; from += 5 {
				assert.NoError(t, second(ingest(t, db, "queue", from, from+5)))
			}
		})
	}
	consumers.Wait()
	assert.Equal(t, "100|100", query(t, db, "SELECT count(*), count(DISTINCT v) FROM t"))
}

// onDisk opens the database on a file system that can crash.
func onDisk(t *testing.T, fs *vfs.MemFS, options ...engine.Option) *engine.DB {
	t.Helper()
	return openAt(t, "/db", append(options, tuning.With(tuning.Knobs{FS: fs, ChunkRows: 16, PageRows: 16}))...)
}

func TestIngestionResumesAfterCrashes(t *testing.T) {
	random, fs := rand.New(rand.NewPCG(1, 1)), vfs.NewCrashableMem()
	var acknowledged int64
	for range 10 {
		db := onDisk(t, fs)
		exec(t, db, "CREATE TABLE IF NOT EXISTS t (v bigint)")
		from := offsetOf(t, db, "log")
		require.Equal(t, acknowledged, from)
		require.Equal(t, "t", query(t, db, "SELECT count(*) = $1 AND count(DISTINCT v) = $1 FROM t", from))
		for range random.IntN(4) {
			acknowledged = from + 1 + random.Int64N(40)
			require.NoError(t, second(ingest(t, db, "log", from, acknowledged)))
			from = acknowledged
		}
		require.NoError(t, second(ingest(t, db, "log", from, from+20, func() error {
			fs = fs.CrashClone(vfs.CrashCloneCfg{})
			return nil
		})))
		require.NoError(t, db.Close())
	}
	assert.Positive(t, acknowledged)
}
