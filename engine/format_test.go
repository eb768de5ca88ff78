package engine_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/tuning"
	"github.com/deltaloom/deltaloom/state"
)

var writeFixture = flag.Bool("write-fixture", false, "write the stored database of this format version to testdata")

// Small chunks and pages give a few rows every stored form. The clock stands still.
var fixtureOptions = []engine.Option{
	tuning.With(tuning.Knobs{NoBackground: true, ChunkRows: 16, PageRows: 16}),
	engine.WithClock(func() time.Time { return time.Date(2024, 1, 20, 0, 0, 0, 0, time.UTC) }),
}

// createFixture leaves a database as a crash would: its last commits are only in the log.
func createFixture(t *testing.T, target string) {
	script, err := os.ReadFile("testdata/stored.sql")
	require.NoError(t, err)
	dir := t.TempDir()
	exec(t, openAt(t, dir, fixtureOptions...), string(script))
	require.NoError(t, engine.BackupFiles(t.Context(), dir, target))
}

func TestStoredDatabases(t *testing.T) {
	current := fmt.Sprint("testdata/format-", state.FormatVersion)
	if *writeFixture {
		require.NoError(t, os.RemoveAll(current))
		createFixture(t, current)
	}
	require.DirExists(t, current)
	fixtures, err := filepath.Glob("testdata/format-*")
	require.NoError(t, err)
	for _, fixture := range fixtures {
		t.Run(fixture, func(t *testing.T) {
			dir := t.TempDir()
			require.NoError(t, os.CopyFS(dir, os.DirFS(fixture)))
			useFixture(t, dir)
		})
	}
}

// useFixture reads, writes and verifies a database that testdata/stored.sql made.
func useFixture(t *testing.T, dir string) {
	db := openAt(t, dir, fixtureOptions...)
	verify := func() {
		findings, err := db.Check(t.Context())
		require.NoError(t, err)
		var unverified []string
		for _, finding := range findings {
			assert.False(t, finding.Damaged, finding)
			unverified = append(unverified, finding.Object)
		}
		assert.Equal(t, []string{"dynamic table priced", "dynamic table remembered"}, unverified)
	}
	verify()
	assert.Equal(t, "76|3101", query(t, db, "SELECT count(*), sum(id) FROM orders"))
	assert.Equal(t, `t|-2|3|4|0.5|NaN|1.250|0.1|é|v|\x00ff|2024-02-29|2024-01-02 03:04:05.000006|2024-01-01 23:00:00+00|1 mon 2 days 00:00:03|`+
		`a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|{"a": [1, null]}|{x,NULL}`, query(t, db, "SELECT * FROM other.types WHERE b"))
	assert.Equal(t, "-1|1 -1|2 1|101", query(t, db, "SELECT _weight, id FROM changes('orders', 1) WHERE id > 100 OR id < 3 AND _weight < 0 ORDER BY 2"))

	exec(t, db, `INSERT INTO orders (customer, amount, day) SELECT g % 9, g, '2024-01-19' FROM generate_series(1, 20) g;
		UPDATE orders SET amount = amount + 1 WHERE id % 5 = 0; DELETE FROM orders WHERE id % 7 = 0;
		UPDATE customers SET region = 'west' WHERE id = 2; DELETE FROM customers WHERE id = 3; INSERT INTO customers VALUES (7, 'east', 1);
		INSERT INTO events VALUES (5, '2024-01-20'); INSERT INTO other.types SELECT * FROM other.types; REFRESH TABLE paused; REFRESH TABLE lagging`)
	fails(t, db, "23505", "INSERT INTO customers VALUES (1)")
	fails(t, db, "23514", "UPDATE orders SET amount = -1")
	verify()
	assert.Equal(t, "100", query(t, db, "SELECT max(id) FROM orders WHERE id <> 101"))
	assert.Equal(t, "41|825|40", query(t, db, "SELECT * FROM remembered"))
	assert.Equal(t, "south west", query(t, db, "SELECT DISTINCT region FROM priced WHERE customer = 2 ORDER BY 1"))
	require.NoError(t, db.Close())
	db = openAt(t, dir, fixtureOptions...)
	verify()
}

// A later release may lay state out differently. Here the fingerprints differ, and the trees are gone.
func TestStateOfAnotherLayoutIsRebuilt(t *testing.T) {
	dir := t.TempDir()
	db := openAt(t, dir, noBackground)
	const grouping = " AS SELECT n % 2 AS k, sum(n) FROM t GROUP BY 1"
	exec(t, db, strings.Join([]string{
		"CREATE TABLE t AS SELECT generate_series(1, 4) AS n", "CREATE DYNAMIC TABLE fresh" + grouping,
		"CREATE DYNAMIC TABLE paused WITH (auto_refresh_enable = false)" + grouping, "REFRESH TABLE paused",
	}, ";"))
	require.NoError(t, db.Close())

	store, root, err := state.Open(dir, state.Options{})
	require.NoError(t, err)
	for id, object := range root.Objects() {
		if changed := *object; object.Derived != nil {
			changed.Derived = new(*object.Derived)
			changed.Derived.Fingerprint += 2
			changed.Derived.Trees = make([]*state.Tree, len(object.Derived.Trees))
			root = root.With(id, &changed)
		}
	}
	require.NoError(t, store.Checkpoint(root))
	require.NoError(t, store.Close())

	db = openAt(t, dir, noBackground)
	assert.Equal(t, "0|6 1|4", query(t, db, "SELECT * FROM fresh ORDER BY k"))
	assert.Contains(t, fails(t, db, "55000", "TABLE paused").Hint, "refresh")
	assert.Equal(t, "0|6 1|4", query(t, db, "REFRESH TABLE paused; SELECT * FROM paused ORDER BY k"))
}
