package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

// inBackground starts a statement, and returns where its error will arrive.
func inBackground(t *testing.T, s *engine.Session, sql string) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := s.Exec(t.Context(), sql)
		done <- err
	}()
	return done
}

func TestAdvisoryLocksExcludeOtherSessions(t *testing.T) {
	db := open(t, "CREATE TABLE t (n int)")
	a, b := db.Session(), newSession(t, db)
	const tries = "SELECT pg_try_advisory_xact_lock(1), pg_try_advisory_xact_lock(0, 1), " +
		"pg_try_advisory_xact_lock(2), pg_try_advisory_xact_lock_shared(2), pg_try_advisory_xact_lock(3)"
	exec(t, a, "SELECT pg_advisory_lock(1), pg_advisory_lock_shared(2); BEGIN; SELECT pg_advisory_xact_lock(3); INSERT INTO t VALUES (1)")
	assert.Equal(t, "f|t|f|t|f", query(t, b, tries))

	// A transaction that has waited sees what the holder committed, and can write.
	exec(t, b, "BEGIN")
	waited := inBackground(t, b, "SELECT pg_advisory_xact_lock(3); UPDATE t SET n = n + 1; COMMIT")
	exec(t, a, "COMMIT")
	require.NoError(t, <-waited)
	assert.Equal(t, "2", query(t, b, "TABLE t"))

	_, err := b.Exec(t.Context(), "SET lock_timeout = 1; SELECT pg_advisory_lock(1)")
	requireCode(t, "55P03", err)
	require.NoError(t, a.Close())
	assert.Equal(t, "t|t|t|t|t", query(t, b, tries))
}

func TestDeadlocksOverAdvisoryLocksAreFound(t *testing.T) {
	db := open(t, "CREATE TABLE t (n int)")
	a, b := newSession(t, db), newSession(t, db)
	exec(t, a, "BEGIN; SELECT pg_advisory_xact_lock(1)")
	exec(t, b, "BEGIN; SELECT pg_advisory_xact_lock(2)")
	first, second := inBackground(t, a, "SELECT pg_advisory_xact_lock(2)"), inBackground(t, b, "SELECT pg_advisory_xact_lock(1)")
	victim, other := a, second
	var err error
	select {
	case err = <-first:
	case err = <-second:
		victim, other = b, first
	}
	requireCode(t, "40P01", err)
	exec(t, victim, "ROLLBACK")
	require.NoError(t, <-other)

	// The writer lock counts too.
	exec(t, a, "ROLLBACK")
	exec(t, b, "ROLLBACK; SELECT pg_advisory_lock(1)")
	exec(t, a, "BEGIN READ WRITE")
	writing := inBackground(t, b, "INSERT INTO t VALUES (1)")
	_, err = a.Exec(t.Context(), "SELECT pg_advisory_lock(1)")
	requireCode(t, "40P01", err)
	require.NoError(t, <-writing)
}

func TestForUpdateHoldsOffOtherWriters(t *testing.T) {
	db := open(t, "CREATE TABLE jobs (id int, done boolean); INSERT INTO jobs VALUES (1, false), (2, false)")
	a, b := newSession(t, db), newSession(t, db)
	const claim = "SELECT id FROM jobs WHERE NOT done ORDER BY id LIMIT 1 FOR UPDATE "
	assert.Equal(t, "1", query(t, a, "BEGIN; "+claim))
	for _, impatient := range []string{claim + "NOWAIT", "SET lock_timeout = 1; DELETE FROM jobs"} {
		_, err := b.Exec(t.Context(), impatient)
		requireCode(t, "55P03", err)
	}
	next := inBackground(t, b, "RESET lock_timeout; BEGIN; "+claim+"SKIP LOCKED")
	exec(t, a, "UPDATE jobs SET done = true WHERE id = 1; COMMIT")
	require.NoError(t, <-next)
	assert.Equal(t, "2", query(t, b, claim))
}
