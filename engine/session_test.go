package engine_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

func TestReadOnlySession(t *testing.T) {
	db := open(t, "CREATE TABLE t (n bigint); CREATE VIEW v AS SELECT 1; CREATE DYNAMIC TABLE d AS SELECT sum(n) FROM t; INSERT INTO t VALUES (1)")
	before := exec(t, db, "INSERT INTO t VALUES (2)").Version
	s := newSession(t, db, engine.ReadOnly())
	for _, sql := range []string{
		"INSERT INTO t VALUES (3)", "UPDATE t SET n = 0", "DELETE FROM t", "TRUNCATE t", "COPY t FROM STDIN", "DROP TABLE t CASCADE",
		"CREATE TEMP TABLE u (n int)", "CREATE TABLE u AS SELECT 1", "CREATE OR REPLACE VIEW v AS SELECT 2", "CREATE INDEX ON t (n)",
		"CREATE DYNAMIC TABLE e AS SELECT n FROM t", "ALTER DYNAMIC TABLE d SET (freshness = '1 hour')", "REFRESH TABLE d",
		"EXPLAIN ANALYZE REFRESH TABLE d", "EXPLAIN ANALYZE DELETE FROM t", "CHECKPOINT", "BEGIN READ WRITE",
		"BEGIN; SET TRANSACTION READ WRITE", "BEGIN; DELETE FROM t", "BEGIN; REFRESH TABLE d", "RESET ALL; DELETE FROM t",
	} {
		_, err := s.Exec(engine.CopyInput(t.Context(), strings.NewReader("3\n")), sql)
		require.Error(t, err, sql)
		requireCode(t, "25006", err)
		exec(t, s, "ROLLBACK")
	}
	_, err := s.Append(t.Context(), "t", record("n", []int64{3}))
	requireCode(t, "25006", err)
	assert.Equal(t, "3", query(t, s, "SELECT * FROM d"))
	assert.Equal(t, before, exec(t, s, "SELECT 1").Version)
}

func TestSessionWithoutFileAccess(t *testing.T) {
	inDirWith(t, "in.csv", "1\n")
	db := open(t, "CREATE TABLE t (n int)")
	s := newSession(t, db, engine.NoFileAccess())
	ctx := engine.CopyOutput(engine.CopyInput(t.Context(), strings.NewReader("")), new(bytes.Buffer))
	for _, sql := range []string{
		"COPY t FROM 'in.csv'", "COPY t TO 'out.csv'", "COPY t FROM STDIN (REJECTS 'out.csv')", "SELECT * FROM read_csv('in.csv')",
		"CREATE TABLE u AS SELECT * FROM read_csv('in.csv')", "COPY (SELECT * FROM read_csv('in.csv')) TO STDOUT",
	} {
		stmt, err := s.Prepare(ctx, sql)
		require.NoError(t, err, sql)
		_, err = db.Exec(ctx, sql) // would leave its plan in the cache that sessions share
		require.NoError(t, err, sql)
		_, err = stmt.Exec(ctx)
		requireCode(t, "42501", err)
	}
	fails(t, db, "0A000", "CREATE VIEW v AS SELECT * FROM read_csv('in.csv')")
	fails(t, s, "0A000", "CREATE DYNAMIC TABLE d AS SELECT * FROM read_csv('in.csv')")
}
