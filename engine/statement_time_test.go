package engine_test

import (
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/deltaloom/deltaloom/engine"
)

func TestStatementTimestamp(t *testing.T) {
	var seconds atomic.Int64
	db := open(t, `CREATE TABLE t (n int, written timestamptz DEFAULT statement_timestamp());
		CREATE DYNAMIC TABLE past AS SELECT count(*) FROM t WHERE written < statement_timestamp()`,
		noBackground, engine.WithClock(func() time.Time { return time.Unix(seconds.Load(), 0) }))
	s := newSession(t, db)
	exec(t, s, "BEGIN; INSERT INTO t (n) VALUES (1)")
	seconds.Add(5)
	assert.Equal(t, "00:00:05", query(t, s, "SELECT statement_timestamp() - now()"))
	exec(t, s, "INSERT INTO t (n) VALUES (2); COMMIT")
	assert.Equal(t, "00:00:05|t", query(t, s, "SELECT max(written) - min(written), statement_timestamp() = now() FROM t"))
	assert.Equal(t, "1", query(t, s, "TABLE past"))
	seconds.Add(1)
	assert.Equal(t, "2", query(t, s, "TABLE past"))
}
