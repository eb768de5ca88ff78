package soak

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

var damages = flag.Int("damages", 60, "how many copies of a database TestDamage damages")

func readFile(t *testing.T, fs vfs.FS, path string) []byte {
	file, err := fs.Open(path)
	require.NoError(t, err)
	content, err := io.ReadAll(file)
	require.NoError(t, errors.Join(err, file.Close()))
	return content
}

func writeFile(t *testing.T, fs vfs.FS, path string, content []byte) {
	file, err := fs.Create(path, vfs.WriteCategoryUnspecified)
	require.NoError(t, err)
	_, err = file.Write(content)
	require.NoError(t, errors.Join(err, file.Close()))
}

func copyOf(disk *vfs.MemFS) *vfs.MemFS {
	return disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: 100, RNG: seeded(0)})
}

// damage spoils one file of a database, and says how.
func damage(t *testing.T, random *rand.Rand, disk vfs.FS) string {
	names, err := disk.List("db")
	require.NoError(t, err)
	slices.Sort(names)
	// Most bytes are in tables, so those are listed more often.
	tables := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !strings.HasSuffix(name, ".sst") && !strings.HasSuffix(name, ".blob") })
	path := "db/" + pick(random, slices.Concat(names, tables, tables)...)
	content := readFile(t, disk, path)
	if len(content) == 0 || random.IntN(10) == 0 {
		require.NoError(t, disk.Remove(path))
		return "removing " + path
	}
	at, how := random.IntN(len(content)), pick(random, "a flipped bit", "a flipped bit", "zeros", "truncation")
	switch how {
	case "a flipped bit":
		content[at] ^= 1 << random.IntN(8)
	case "zeros":
		clear(content[at:min(at+512, len(content))])
	default:
		content = content[:at]
	}
	writeFile(t, disk, path, content)
	return fmt.Sprintf("%s at %d of %s", how, at, path)
}

// TestDamage spoils a file of a closed database. Every answer must then be right or
// report damage, and Check must find whatever a query can.
func TestDamage(t *testing.T) {
	// Pebble does not close the writer of a value file whose rewrite meets a damaged table.
	requireNoLeaks(t, "(*FileWriter).drainWriteQueue(")
	outcomes := map[string]int{}
	for seed := *firstSeed; seed < *firstSeed+uint64(*damages+59)/60; seed++ {
		random := seeded(seed)
		sizes, disk := randomSizes(random), vfs.NewCrashableMem()
		possible, err := runUntilError(func() (*engine.DB, error) { return sizes.open(disk, "db") }, bank{}, bank{}.history(random, 50), nil)
		require.NoError(t, err)
		for range 60 {
			damaged := copyOf(disk)
			how := damage(t, random, damaged)
			outcomes[survey(t, sizes, damaged, possible[0], fmt.Sprintf("seed %d, %s", seed, how))]++
		}
	}
	require.NotZero(t, outcomes["refused by Open"])
	t.Log(outcomes)
}

func survey(t *testing.T, sizes sizes, disk vfs.FS, state bank, how string) string {
	db, err := sizes.open(disk, "db")
	if err != nil {
		require.Equal(t, "XX001", codeOf(err), "%s: %v", how, err)
		return "refused by Open"
	}
	defer func() { require.NoError(t, db.Close(), how) }()
	findings, err := db.Check(t.Context())
	require.NoError(t, err, how)
	findings = slices.DeleteFunc(findings, isRemembered)
	if err := state.compare(db); err != nil {
		require.Equal(t, "XX001", codeOf(err), "%s: %v", how, err)
		require.NotEmpty(t, findings, how)
	}
	if len(findings) == 0 {
		return "harmless"
	}
	if err := db.Repair(t.Context()); err != nil {
		require.Contains(t, []string{"XX001", "55000"}, codeOf(err), "%s: %v", how, err)
		return "found by Check"
	}
	requireOneOf(t, db, state)
	return "found and repaired"
}

// Each part holds a text that no other does, which tells where on the disk it is. In rows that is part of a uuid, which is not compressed.
func TestDamagedPartsAreNamedAndRebuilt(t *testing.T) {
	sizes, disk := sizes{memory: 64 << 20}, vfs.NewCrashableMem()
	sizes.ChunkRows, sizes.PageRows = 8000, 200
	db, err := sizes.open(disk, "db")
	require.NoError(t, err)
	exec(t, db, `CREATE TABLE t (id int, word text, tag uuid);
		INSERT INTO t SELECT g, 'word-' || md5(g::text), (encode('base-', 'hex') || left(md5(g::text), 22))::uuid FROM generate_series(1, 2000) g;
		CREATE DYNAMIC TABLE shouted AS SELECT id, upper(word) AS word, (encode('BASE-', 'hex') || right(word, 22))::uuid AS tag FROM t;
		CREATE DYNAMIC TABLE letters AS SELECT count(*) AS n, sum(length(word)) AS total FROM shouted;
		CREATE DYNAMIC TABLE grouped AS SELECT upper('grouped by x ') || md5(word) AS key, count(*) FROM t GROUP BY 1;
		CREATE TABLE pairs (a text, b text);
		INSERT INTO pairs SELECT 'the left half', 'half ' || md5(g::text) FROM generate_series(1, 2000) g;
		CREATE UNIQUE INDEX ON pairs (a, b)`)
	require.NoError(t, db.Close())

	for _, part := range []struct{ mark, object, query, want string }{
		{"BASE-", "dynamic table shouted", "SELECT count(tag) FROM shouted", "2000"},
		{"BY X ", "dynamic table grouped", "SELECT count(key) FROM grouped", "2000"},
		{"half\x00", "table pairs", "SELECT count(*) FROM pairs WHERE a = 'the left half' AND b = 'half ' || md5('7')", "1"},
		{"base-", "table t", "SELECT count(tag) FROM t", ""},
	} {
		t.Run(part.object, func(t *testing.T) {
			damaged := copyOf(disk)
			names, err := damaged.List("db")
			require.NoError(t, err)
			for _, name := range names {
				if pieces := strings.Split(string(readFile(t, damaged, "db/"+name)), part.mark); strings.HasSuffix(name, ".blob") && len(pieces) > 1 {
					middle := len(pieces) / 2
					spoilt := strings.Join(pieces[:middle], part.mark) + "?" + part.mark[1:] + strings.Join(pieces[middle:], part.mark)
					writeFile(t, damaged, "db/"+name, []byte(spoilt))
				}
			}
			db, err := sizes.open(damaged, "db", engine.WithRefreshSuspended())
			require.NoError(t, err)
			defer func() { require.NoError(t, db.Close()) }()
			_, err = rowsOf(db, part.query)
			require.Equal(t, "XX001", codeOf(err), err)
			findings, err := db.Check(t.Context())
			require.NoError(t, err)
			require.NotEmpty(t, findings)
			require.Equal(t, part.object, findings[0].Object)
			require.True(t, findings[0].Damaged)
			require.Equal(t, "XX001", codeOf(db.Backup(t.Context(), "copy")))

			if err = db.Repair(t.Context()); part.want == "" {
				require.ErrorContains(t, err, "cannot repair table public.t")
				return
			}
			require.NoError(t, err)
			requireSound(t, db)
			require.Equal(t, part.want, value(t, db, part.query))
			exec(t, db, "DELETE FROM t WHERE id > 10")
			require.Equal(t, "2000|74000", value(t, db, "TABLE letters"), "refreshes are suspended")
			requireSound(t, db)
			exec(t, db, "REFRESH TABLE letters")
			require.Equal(t, "10|370", value(t, db, "TABLE letters"))
		})
	}
}
