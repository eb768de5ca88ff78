package engine_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestCorrectedTextRebuildsWhatCanBe(t *testing.T) {
	db := openAt(t, storedByFirstRelease(t, "text"), noBackground)
	assert.Equal(t, "münster|3", query(t, db, "TABLE towns"))
	exec(t, db, "DELETE FROM parcels WHERE id = 2")
	for sql, rows := range map[string]string{
		"TABLE towns": "münster|2", "SELECT * FROM words ORDER BY 1": "MÜNSTER|1 münster|1", "TABLE early": "0", "TABLE untouched": "1",
		"TABLE user_towns": "ÉLODIE@EXAMPLE.COM",
		"SELECT count(*) FROM system.refresh_history WHERE table_name = 'untouched' AND refresh_mode = 'full'": "1",
	} {
		assert.Equal(t, rows, query(t, db, sql), sql)
	}
	for _, name := range []string{"towns", "words", "early", "untouched"} {
		assert.NotContains(t, query(t, db, "AUDIT TABLE "+name), "meaning")
	}
}

func TestCorrectedTextLeavesWhatCannotBeRebuilt(t *testing.T) {
	dir := storedByFirstRelease(t, "text")
	require.NoError(t, openAt(t, dir, noBackground).Close())
	db := openAt(t, dir, noBackground)
	exec(t, db, `DELETE FROM parcels WHERE id < 3; INSERT INTO parcels VALUES (4, 'MÜNSTER', 1, '2012-06-01 12:00 MSK', '1 day');
		INSERT INTO parcels VALUES (5, 'a-b', 0); INSERT INTO visits VALUES ('MÜNSTER', '2020-01-01')`)
	for sql, rows := range map[string]string{
		"SELECT * FROM matched ORDER BY 1": "mÜnster|MÜNSTER|MÜNster|f|M|t|2012-06-01 09:00:00+00|1 day|0001-01-09 BC|5|1 " +
			"münster|MüNSTER|MüNster|t|m|t|2012-06-01 00:00:00+00|-00:00:05|0001-01-09 BC|4|1",
		"SELECT * FROM visited ORDER BY 1": "mÜnster|2 münster|1",
		"SELECT * FROM days ORDER BY 1":    "2012-06-01|2 NULL|1",
		"TABLE dashed":                     "1",
	} {
		assert.Equal(t, rows, query(t, db, sql), sql)
	}
	for name, correction := range map[string]string{"matched": "initcap", "visited": "lower", "days": "dates", "dashed": "~"} {
		assert.Regexp(t, "keeps an earlier meaning.*"+correction, query(t, db, "AUDIT TABLE "+name))
	}
	require.NoError(t, db.Close())
	assert.NotContains(t, query(t, openAt(t, dir, noBackground), "AUDIT TABLE days"), "meaning", "its refused row is gone")
}

func TestChecksKeepTheirMeaningWhileRowsNeedIt(t *testing.T) {
	dir := storedByFirstRelease(t, "text")
	db := openAt(t, dir, noBackground)
	exec(t, db, "UPDATE users SET id = 2, site = 'a-b.c'; INSERT INTO users (handle) VALUES ('é_é')")
	fails(t, db, "23514", "UPDATE users SET handle = 'a.b'")
	fails(t, db, "23514", "UPDATE users SET email = 'E'")
	fails(t, db, "23514", "UPDATE users SET site = 'a b'")
	findings := query(t, db, "AUDIT")
	assert.Contains(t, findings, "check folded keeps an earlier meaning: some rows")
	assert.Contains(t, findings, "check dashed keeps an earlier meaning: today it has an invalid regular expression")
	assert.NotContains(t, findings, "check plain")

	exec(t, db, "DROP TABLE visits CASCADE") // A table that has forgotten rows cannot be dumped.
	restored := restore(t, dumpOf(t, db))
	assert.Equal(t, query(t, db, "SELECT * FROM users ORDER BY 1"), query(t, restored, "SELECT * FROM users ORDER BY 1"))
	exec(t, restored, "ALTER TABLE users ADD UNIQUE (id); ALTER TABLE users ADD CHECK (id < 9); ALTER TABLE users ADD n int CHECK (n > 0)")

	exec(t, db, "UPDATE users SET email = lower(email)")
	require.NoError(t, db.Close())
	db = openAt(t, dir, noBackground)
	assert.NotContains(t, query(t, db, "AUDIT"), "check folded")
	fails(t, db, "23514", "UPDATE users SET email = 'É'")
}
