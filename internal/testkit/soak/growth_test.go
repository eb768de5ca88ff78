package soak

import (
	"flag"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"
)

var smallCommits = flag.Int("commits", 0, "how many one-row commits TestSmallCommitsLeaveNoResidue makes")

// The log is cut back at each checkpoint, so the directory swings within a fixed
// distance of the live data.
func TestSmallCommitsLeaveNoResidue(t *testing.T) {
	if *smallCommits == 0 {
		t.Skip("needs -commits")
	}
	// A row takes 17 + 20 bits and an id that is close to its position.
	const parts, rowBytes, logBytes = 10, 8, 16 << 20
	// A group takes about 25 bytes. It can be in two runs, and in two more whose space is not yet freed.
	const viewBytes = 4 * 25 * 100_000
	dir := t.TempDir()
	db := open(t, dir)
	exec(t, db, `CREATE TABLE events (id bigint, k int, v int) WITH (append_only = true);
		INSERT INTO events SELECT g, g % 100000, g::bigint * 7919 % 1000000 FROM generate_series(1, 1000000) g;
		CREATE DYNAMIC TABLE totals AS SELECT k, count(*), sum(v), min(v), max(v) FROM events GROUP BY k`)
	random, start := seeded(*firstSeed), sizeOf(t, vfs.Default, dir)
	for part := range parts {
		for i := range *smallCommits / parts {
			exec(t, db, "INSERT INTO events VALUES ($1, $2, $3)", part**smallCommits/parts+i, random.IntN(100_000), random.IntN(1_000_000))
			if i%3000 == 0 {
				exec(t, db, "SELECT * FROM totals WHERE k = 1")
			}
		}
		done, size := (part+1)**smallCommits/parts, sizeOf(t, vfs.Default, dir)
		t.Logf("%d commits: %.1f MB", done, float64(size)/1e6)
		require.Less(t, size, start+int64(done*rowBytes+logBytes+viewBytes))
	}
}
