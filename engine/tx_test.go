package engine_test

import (
	"context"
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
)

const summed = `CREATE TABLE t (v int PRIMARY KEY); INSERT INTO t VALUES (1);
	CREATE MATERIALIZED VIEW total AS SELECT sum(v) AS v FROM t;
	CREATE MATERIALIZED VIEW doubled AS SELECT 2 * v AS v FROM total;`

func begin(t *testing.T, start func(context.Context) (*engine.Tx, error)) *engine.Tx {
	tx, err := start(t.Context())
	require.NoError(t, err)
	t.Cleanup(func() { _ = tx.Rollback() })
	return tx
}

func TestUncommittedWritesAreSeenOnlyByTheirWriter(t *testing.T) {
	db := open(t, summed)
	tx := begin(t, db.Begin)
	exec(t, tx, "INSERT INTO t VALUES (10); CREATE TABLE private (v int)")
	assert.Equal(t, "22", query(t, tx, "SELECT * FROM doubled"))
	assert.Equal(t, "2", query(t, db, "SELECT * FROM doubled"))
	fails(t, db, "42P01", "SELECT * FROM private")
	require.NoError(t, tx.Rollback())
	assert.ErrorIs(t, second(tx.Commit(t.Context())), engine.ErrTxDone)

	tx = begin(t, db.Begin)
	exec(t, tx, "INSERT INTO t VALUES (100)")
	assert.Equal(t, "202", query(t, tx, "SELECT * FROM doubled"))
	require.NoError(t, second(tx.Commit(t.Context())))
	assert.Equal(t, "202", query(t, db, "SELECT * FROM doubled"))
}

func TestSnapshotsStayPut(t *testing.T) {
	db := open(t, summed+`CREATE DYNAMIC TABLE slow WITH (freshness = '1 day') AS SELECT sum(v) AS v FROM t;
		CREATE MATERIALIZED VIEW above AS SELECT v FROM slow; INSERT INTO t VALUES (2)`, noBackground)
	old := begin(t, db.Snapshot)
	assert.Equal(t, "1", query(t, old, "SELECT * FROM slow"))
	exec(t, db, "INSERT INTO t VALUES (4)")
	assert.Equal(t, "14", query(t, db, "SELECT * FROM doubled"))
	exec(t, db, "DROP TABLE t CASCADE; CHECKPOINT")

	assert.Equal(t, "6|3", query(t, old, "SELECT * FROM doubled, above"))
	assert.Equal(t, "1", query(t, old, "SELECT * FROM slow"))
	fails(t, old, "25006", "INSERT INTO t VALUES (8)")
}

func TestWritersTakeTurns(t *testing.T) {
	db := open(t, summed)
	tx := begin(t, db.Begin)
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	_, err := db.Exec(ctx, "INSERT INTO t VALUES (2)")
	requireCode(t, "57014", err)

	waiting := make(chan error)
	go func() { waiting <- second(db.Exec(t.Context(), "INSERT INTO t SELECT max(v) + 1 FROM t")) }()
	exec(t, tx, "INSERT INTO t VALUES (5)")
	require.NoError(t, second(tx.Commit(t.Context())))
	require.NoError(t, <-waiting)
	assert.Equal(t, "1 5 6", query(t, db, "SELECT * FROM t ORDER BY v"))

	begin(t, db.Begin)
	go func() { waiting <- second(db.Begin(t.Context())) }()
	require.NoError(t, db.Close())
	assert.ErrorIs(t, <-waiting, engine.ErrClosed)
}

func TestBeginLocksAtTheFirstWrite(t *testing.T) {
	db := open(t, summed)
	s := newSession(t, db)
	exec(t, s, "BEGIN; SELECT * FROM t")
	exec(t, db, "INSERT INTO t VALUES (2)")
	assert.Equal(t, "1", query(t, s, "SELECT * FROM total"))
	fails(t, s, "40001", "INSERT INTO t VALUES (4)")
	assert.Equal(t, "ROLLBACK", exec(t, s, "COMMIT").Command)

	// Going back to a savepoint must not go back before another's commit.
	exec(t, s, "BEGIN; SAVEPOINT early")
	exec(t, db, "INSERT INTO t VALUES (8)")
	exec(t, s, "INSERT INTO t VALUES (16); ROLLBACK TO early; INSERT INTO t VALUES (32); COMMIT")
	assert.Equal(t, "43", query(t, db, "SELECT * FROM total"))
}

func TestAFailedTransactionCannotCommit(t *testing.T) {
	db := open(t, summed)
	for statement, code := range map[string]string{"INSERT INTO t VALUES (1)": "23505", "SELEC 1": "42601", "COMMIT": "25000"} {
		tx := begin(t, db.Begin)
		exec(t, tx, "INSERT INTO t VALUES (2)")
		fails(t, tx, code, statement)
		fails(t, tx, "25P02", "SELECT 1")
		requireCode(t, "25P02", second(tx.Commit(t.Context())))
	}
	fails(t, db, "25001", "BEGIN; INSERT INTO t VALUES (2)")
	fails(t, db, "23505", "INSERT INTO t VALUES (4); BEGIN; INSERT INTO t VALUES (8); INSERT INTO t VALUES (1); COMMIT")
	assert.Equal(t, "5", query(t, db, "SELECT * FROM total"))
}

func TestTemporaryTablesEndWithTheirSession(t *testing.T) {
	dir := t.TempDir()
	db := openAt(t, dir)
	exec(t, db, "CREATE TABLE a (v int); CREATE TABLE b (v int)")
	closed, abandoned := db.Session(), db.Session()
	exec(t, closed, "CREATE TEMP VIEW v AS SELECT * FROM a")
	exec(t, abandoned, "CREATE TEMP VIEW v AS SELECT * FROM b")
	fails(t, db, "42P01", "SELECT * FROM v")
	fails(t, closed, "0A000", "CREATE MATERIALIZED VIEW d AS SELECT * FROM v")
	fails(t, db, "2BP01", "DROP TABLE a")
	require.NoError(t, closed.Close())
	exec(t, db, "DROP TABLE a")
	require.NoError(t, db.Close())
	exec(t, openAt(t, dir), "DROP TABLE b")
}

// Money only moves between accounts, so every reader must find the same total in every table.
func TestConcurrentUseIsConsistent(t *testing.T) {
	const accounts, writers, rounds = 20, 4, 60
	db := openAt(t, t.TempDir(), tuning.With(tuning.Knobs{ChunkRows: 8, PageRows: 4}))
	exec(t, db, `CREATE TABLE accounts (id int PRIMARY KEY, branch int, balance int);
		INSERT INTO accounts SELECT i, i % 4, 100 FROM generate_series(0, 19) i;
		CREATE TABLE moves (id serial, amount int);
		CREATE DYNAMIC TABLE branches WITH (freshness = '2 ms') AS SELECT branch, sum(balance) AS balance FROM accounts GROUP BY branch;
		CREATE DYNAMIC TABLE counted WITH (freshness = '2 ms', computing_resource = 'serverless') AS SELECT count(*) AS n FROM moves;
		CREATE MATERIALIZED VIEW bank AS SELECT sum(balance) AS balance, sum(balance * branch) AS weighted FROM branches;
		CREATE MATERIALIZED VIEW shares AS SELECT a.id, a.balance, b.balance AS of FROM accounts a JOIN branches b USING (branch)`)
	const invariant = `SELECT balance, weighted = (SELECT sum(balance * branch) FROM accounts), (SELECT sum(balance) FROM shares) FROM bank`
	ctx := t.Context()
	var writing, reading sync.WaitGroup
	for writer := range writers {
		writing.Go(func() {
			s := db.Session()
			defer func() { assert.NoError(t, s.Close()) }()
			for i := range rounds {
				// Plain transactions, ones that read the views, ones that refresh, and ones that leave no trace.
				middle := []string{"SELECT 1", invariant, "SELECT 1", "REFRESH TABLE shares", "SELECT 1", "REFRESH OVERWRITE TABLE branches"}[i%6]
				end := []string{"COMMIT", "COMMIT", "COMMIT", "COMMIT", "ROLLBACK"}[i%5]
				assert.NoError(t, second(s.Exec(ctx, fmt.Sprintf(`BEGIN; INSERT INTO moves (amount) VALUES (%[1]d);
					UPDATE accounts SET balance = balance - %[1]d WHERE id = %[2]d; %[4]s;
					UPDATE accounts SET balance = balance + %[1]d WHERE id = %[3]d; %[5]s`,
					i, (i+writer)%accounts, (7*i+1)%accounts, middle, end))))
			}
		})
	}
	stop := make(chan struct{})
	for reader := range 3 {
		reading.Go(func() {
			for seen := 0; ; {
				var from runner = db
				snapshot, err := db.Snapshot(ctx)
				assert.NoError(t, err)
				if reader == 0 {
					from = snapshot
				}
				got, err := tryQuery(ctx, from, invariant)
				assert.NoError(t, err)
				assert.Equal(t, "2000|t|2000", got)
				assert.NoError(t, snapshot.Rollback())

				var n int
				assert.NoError(t, db.QueryRow(ctx, "SELECT n FROM counted").Scan(&n))
				assert.GreaterOrEqual(t, n, seen, "a lagging table went backwards")
				seen = n
				select {
				case <-stop:
					return
				case <-time.After(100 * time.Microsecond):
				}
			}
		})
	}
	writing.Wait()
	close(stop)
	reading.Wait()
	assert.Equal(t, "192|192", query(t, db, "SELECT count(*), count(DISTINCT id) FROM moves"))
	for table, rows := range map[string]int{"branches": 4, "bank": 1, "shares": accounts} {
		assert.Equal(t, fmt.Sprintf("%s|%d|0|0", table, rows), query(t, db, "VERIFY TABLE "+table))
	}
}
