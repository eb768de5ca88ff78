package soak

import (
	"fmt"
	"io"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
)

// The sweep does each job at one size and at ten times that. A linear cost grows tenfold and a quadratic
// one a hundredfold. Bytes allocated and rows read do not depend on the machine, so the quick form judges
// only those. With -full the jobs are larger, and CPU time counts too, for the loops that allocate nothing.
const (
	mostCounterGrowth = 25
	mostCPUGrowth     = 35
	// Costs below these are taken as these, since they are mostly noise or set-up.
	leastBytes, leastRows, leastSeconds = 16 << 10, 50, 0.004
)

type cost struct{ bytes, rows, seconds float64 }

func costOf(work func()) cost {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	start := cpuSeconds()
	work()
	seconds := cpuSeconds() - start
	runtime.ReadMemStats(&after)
	return cost{bytes: float64(after.TotalAlloc - before.TotalAlloc), seconds: seconds}
}

// sweep measures a job at a size and at a tenth of it.
func sweep(t *testing.T, name string, quick, full int, measure func(t *testing.T, n int) cost) {
	t.Run(name, func(t *testing.T) {
		n := quick
		if *fullSize {
			n = full
		}
		small, large := measure(t, n/10), measure(t, n)
		bytes, rows := large.bytes/max(small.bytes, leastBytes), large.rows/max(small.rows, leastRows)
		assert.Less(t, bytes, float64(mostCounterGrowth), "growth of bytes allocated in %s", name)
		assert.Less(t, rows, float64(mostCounterGrowth), "growth of rows read in %s", name)
		if !*fullSize {
			return
		}
		seconds := large.seconds / max(small.seconds, leastSeconds)
		t.Logf("at %d: %.0f ms; growth of bytes %.1f, rows %.1f, CPU %.1f", n, 1000*large.seconds, bytes, rows, seconds)
		assert.False(t, seconds > mostCPUGrowth, "growth of CPU time in %s", name) // It is NaN where it cannot be measured.
	})
}

// The lines of a measured script that stand for calls of the API.
const dumpLine, checkLine, statsLine = `\dump`, `\check`, `\stats`

// costOfSQL runs setup, and then measures each of scripts.
func costOfSQL(t *testing.T, setup string, scripts ...string) cost {
	var mutex sync.Mutex
	var counters []*int64
	watch := func(counter *int64) {
		mutex.Lock()
		defer mutex.Unlock()
		counters = append(counters, counter)
	}
	// A scan reads whole chunks, so even the small job has to fill several.
	knobs := tuning.Knobs{NoBackground: true, WatchRowsRead: watch, ChunkRows: 256}
	if *fullSize {
		knobs.ChunkRows = 2048
	}
	db := open(t, engine.Memory, tuning.With(knobs))
	defer func() { require.NoError(t, db.Close()) }()
	exec(t, db, setup)
	counters = nil
	spent := costOf(func() {
		for _, script := range scripts {
			require.NoError(t, runScript(t, db, script), "%.300s", script)
		}
	})
	for _, counter := range counters {
		spent.rows += float64(*counter)
	}
	return spent
}

func runScript(t *testing.T, db *engine.DB, script string) (err error) {
	switch script {
	case dumpLine:
		err = db.Dump(t.Context(), io.Discard)
	case checkLine:
		_, err = db.Check(t.Context())
	case statsLine:
		_, err = db.Stats()
	default:
		_, err = db.Exec(t.Context(), script)
	}
	return err
}

// tables has n rows in a, in groups of ten by k, and one in b for each group. The column one is always 1.
func tables(n, width int) string {
	return fmt.Sprintf(`CREATE TABLE a (id int PRIMARY KEY, k int, one int, v int, s text);
		CREATE TABLE b (k int PRIMARY KEY, name text);
		INSERT INTO a %s; INSERT INTO b SELECT g, 'b' || g FROM generate_series(0, %d) g;`, newRows(0, n, width), n/10)
}

func newRows(from, to, width int) string {
	return fmt.Sprintf("SELECT g, g / 10, 1, g * 7919 %% 1000, rpad(g || '', %d, 'x') FROM generate_series(%d, %d) g", width, from, to-1)
}

// Each query has a result no larger than its input, and a small change to the input changes little of it.
var sweptQueries = map[string]string{
	"filter":            "SELECT id, upper(s) FROM a WHERE v % 2 = 0",
	"group":             "SELECT k, count(*), sum(v), avg(v), max(s) FROM a GROUP BY k",
	"extremes":          "SELECT min(id), max(id), min(s) AS least, max_by(s, id) FROM a",
	"count distinct":    "SELECT count(DISTINCT s) FROM a",
	"distinct":          "SELECT DISTINCT s, v FROM a",
	"lists":             "SELECT k, string_agg(s, ',' ORDER BY id), jsonb_agg(v ORDER BY id), mode() WITHIN GROUP (ORDER BY v) FROM a GROUP BY k",
	"rollup":            "SELECT k, one, sum(v) FROM a GROUP BY ROLLUP (one, k)",
	"join":              "SELECT id, s, name FROM a JOIN b USING (k)",
	"join on a sum":     "SELECT id, s, name FROM a JOIN b ON a.k + 1 = b.k + 1",
	"full join":         "SELECT id, name FROM a FULL JOIN b USING (k)",
	"one key":           "SELECT id, name FROM a LEFT JOIN b ON b.k = one",
	"semi join":         "SELECT name FROM b WHERE EXISTS (SELECT FROM a WHERE one = b.k)",
	"anti join":         "SELECT id FROM a WHERE k NOT IN (SELECT k FROM b WHERE k % 2 = 0)",
	"range join":        "SELECT id, name FROM a JOIN b ON a.k >= b.k AND a.k <= b.k",
	"interval join":     "SELECT x.id, y.s FROM (SELECT id, id + 2 AS upto FROM a) x JOIN a y ON y.id BETWEEN x.id AND x.upto",
	"band join":         "SELECT x.id, y.s FROM a x JOIN a y ON y.id BETWEEN x.id - 1 AND x.id + 1",
	"dimension join":    "SELECT id, s, name FROM a JOIN b FOR SYSTEM_TIME AS OF PROCTIME() ON a.k = b.k",
	"correlated":        "SELECT name, (SELECT max(s) FROM a WHERE a.k = b.k) FROM b",
	"lateral top":       "SELECT name, s FROM b, LATERAL (SELECT s FROM a WHERE a.k = b.k ORDER BY v, id LIMIT 2) x",
	"except":            "SELECT s FROM a EXCEPT ALL SELECT s FROM a WHERE v < 500",
	"first":             "SELECT id, s FROM a ORDER BY id LIMIT 3",
	"last":              "SELECT id, s FROM a ORDER BY id DESC LIMIT 3 OFFSET 2",
	"distinct on":       "SELECT DISTINCT ON (one) one, s FROM a ORDER BY one, id",
	"rank filter":       "SELECT * FROM (SELECT id, s, rank() OVER (PARTITION BY one ORDER BY k) r FROM a) x WHERE r <= 2",
	"lag":               "SELECT id, lag(s) OVER w, lead(v) OVER w FROM a WINDOW w AS (ORDER BY id)",
	"sliding window":    "SELECT id, max(v) OVER (ORDER BY id ROWS 5 PRECEDING), sum(v) OVER (ORDER BY id RANGE 5 PRECEDING) FROM a",
	"partition window":  "SELECT id, s, sum(v) OVER (PARTITION BY k ORDER BY id), ntile(2) OVER (PARTITION BY k ORDER BY id) FROM a",
	"set function":      "SELECT id, unnest(ARRAY[s, 'x']) FROM a",
	"recursion":         "WITH RECURSIVE r AS (SELECT id, s FROM a WHERE id % 4 = 0 UNION SELECT a.id, a.s FROM a JOIN r ON a.id = r.id + 1 AND a.id % 4 > 0) TABLE r",
	"group over a join": "SELECT name, sum(v) FROM a JOIN b USING (k) GROUP BY name HAVING count(*) > 1",
}

// These are linear when run once, but a small change can cost their whole input.
var sweptStatements = map[string]string{
	"sort":           "SELECT * FROM a ORDER BY s",
	"running window": "SELECT sum(v) OVER w, min(s) OVER w, rank() OVER w, nth_value(v, 9) OVER w FROM a WINDOW w AS (ORDER BY id)",
	"shrinking":      "SELECT sum(v) OVER w, max(s) OVER w FROM a WINDOW w AS (ORDER BY id ROWS BETWEEN CURRENT ROW AND UNBOUNDED FOLLOWING)",
	"peers":          "SELECT count(*) OVER (ORDER BY one), cume_dist() OVER (ORDER BY one), sum(v) OVER (ORDER BY one GROUPS 1 PRECEDING) FROM a",
	"excluding":      "SELECT sum(v) OVER (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND UNBOUNDED FOLLOWING EXCLUDE CURRENT ROW) FROM a",
	"whole list":     "SELECT length(string_agg(s, '')), percentile_cont(0.5) WITHIN GROUP (ORDER BY v), jsonb_object_agg(id, v) ? 'x' FROM a",
	"long recursion": "WITH RECURSIVE r AS (SELECT 0 id UNION SELECT a.id FROM a JOIN r ON a.id = r.id + 10) SELECT count(*) FROM r",
	"quantified":     "SELECT count(*) FROM a WHERE v > ALL (SELECT k FROM b) OR id = ANY (ARRAY(SELECT k FROM b))",
	"update":         "UPDATE a SET id = -id - 1, s = s || 'y'",
	"update from":    "UPDATE a SET s = name FROM b WHERE a.k = b.k",
	"delete":         "DELETE FROM a WHERE k IN (SELECT k FROM b) RETURNING s",
	"upsert":         "INSERT INTO a TABLE a ON CONFLICT (id) DO UPDATE SET v = excluded.v + 1",
	"merge":          "MERGE INTO b USING a ON b.k = a.id WHEN MATCHED THEN UPDATE SET name = s WHEN NOT MATCHED THEN INSERT VALUES (id, s)",
	"alter":          "CREATE INDEX ON a (s); CREATE INDEX ON a (one); ALTER TABLE a ADD CHECK (v >= 0), ADD x int DEFAULT 1; CHECKPOINT",
	"equal rows":     "CREATE DYNAMIC TABLE d AS SELECT one FROM a; DELETE FROM a WHERE v < 500; VERIFY TABLE d; REFRESH OVERWRITE TABLE d",
	"dump":           dumpLine,
	"check":          checkLine,
}

// Each pattern gives step i of n, which changes so many rows of a table that started with n+1 times as many.
var changePatterns = map[string]func(i, n, rows int) string{
	"queue": func(i, n, rows int) string {
		return fmt.Sprintf("DELETE FROM a WHERE id >= %d AND id < %d; INSERT INTO a %s",
			i*rows, (i+1)*rows, newRows((n+1+i)*rows, (n+1+i)*rows+1, 8))
	},
	"stack": func(i, n, rows int) string {
		return fmt.Sprintf("DELETE FROM a WHERE id >= %d AND id < %d", (n-i)*rows, (n-i+1)*rows)
	},
	"hot rows": func(_, _, rows int) string {
		return fmt.Sprintf("UPDATE a SET v = v + 1, s = v WHERE id < %d", rows/4)
	},
}

func TestSweepOfRowsAndWidth(t *testing.T) {
	for _, statements := range []map[string]string{sweptQueries, sweptStatements} {
		for name, sql := range statements {
			sweep(t, name+"/rows", 2000, 100_000, func(t *testing.T, n int) cost { return costOfSQL(t, tables(n, 8), sql) })
			// At the full size both jobs have wide rows and neither spills, since each of those adds a few copies.
			sweep(t, name+"/width", 1000, 160_000, func(t *testing.T, n int) cost {
				// Narrow rows are often shared where wide ones are copied, so any job is allowed a few copies.
				const rows, copies = 100, 3
				spent := costOfSQL(t, tables(rows, n), sql)
				spent.bytes = max(spent.bytes, float64(copies*rows*n))
				return spent
			})
		}
	}
}

// Ten times the steps over ten times the rows must cost ten times as much.
func TestSweepOfChanges(t *testing.T) {
	rows := 40
	if *fullSize {
		rows = 200
	}
	for name, query := range sweptQueries {
		view := "CREATE DYNAMIC TABLE d WITH (auto_refresh_mode = 'incremental') AS " + query +
			"; CREATE DYNAMIC TABLE counted AS SELECT count(*) FROM d"
		for pattern, step := range changePatterns {
			if !*fullSize && pattern != "queue" {
				continue
			}
			sweep(t, name+"/"+pattern, 30, 200, func(t *testing.T, n int) cost {
				scripts := make([]string, n)
				for i := range scripts {
					scripts[i] = step(i, n, rows) + "; TABLE counted"
				}
				return costOfSQL(t, tables((n+1)*rows, 8)+view, scripts...)
			})
		}
	}
}

// One value with n parts is in each of n rows.
func TestSweepOfRepeatedValues(t *testing.T) {
	// The wider the rows, the fewer share a batch and its fixed cost. At the full size, both jobs get one row a batch.
	filler := 1
	if *fullSize {
		filler = vector.BatchBytes
	}
	for _, e := range []string{
		"list[i]", "words[i]", "list[i:i + 1]", "cardinality(list)", "array_upper(words, 1)", "array_position(list, i)",
		"i = ANY (list)", "i::text <> ALL (words)", "list @> ARRAY[i]", "ARRAY[i] <@ list", "ARRAY[i] && list",
		"items -> i", "items ->> -i", "jsonb_array_length(items)", "items @> to_jsonb(i)", "items ? i::text",
		"fields ->> i::text", "fields ? i::text", "fields @> jsonb_build_object(i, i)", "fields[i::text]",
		"nested -> 'items' -> i", "nested #>> ARRAY['items', i::text]",
		"substr(line, i, 1)", "length(line)", "right(line, i % 9)", "split_part(line, 'é', i)", "get_byte(bytes, i - 1)",
	} {
		sweep(t, e, 4000, 100_000, func(t *testing.T, n int) cost {
			setup := fmt.Sprintf(`CREATE TABLE large AS SELECT array_agg(g) AS list, array_agg(g::text) AS words, jsonb_agg(g) AS items,
				jsonb_object_agg(g, g) AS fields, jsonb_build_object('items', jsonb_agg(g)) AS nested,
				string_agg(g::text, 'é') AS line, string_agg('ab'::bytea, '') AS bytes, repeat('x', %d) AS filler
				FROM generate_series(1, %d) g`, filler, n)
			return costOfSQL(t, setup, fmt.Sprintf("SELECT count(%s), count(filler) FROM large, generate_series(1, %d) i", e, n))
		})
	}
}

// layers joins n copies of item, in which # counts from 1 and @ from 0.
func layers(n int, item, separator string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.NewReplacer("#", fmt.Sprint(i+1), "@", fmt.Sprint(i)).Replace(item)
	}
	return strings.Join(items, separator)
}

func TestSweepOfCounts(t *testing.T) {
	for _, c := range []struct {
		name string
		full int
		// In form, each {separator|item} is repeated by layers, and $last is the count.
		form string
	}{
		{"select list", 1500, "SELECT {,|v + #} FROM a"},
		{"aggregates", 1500, "SELECT k, {,|sum(v + #)} FROM a GROUP BY k"},
		{"group keys", 1000, "SELECT count(*) FROM a GROUP BY {,|v + #}"},
		{"sort keys", 1000, "SELECT id FROM a ORDER BY {,|v + #}"},
		{"window calls", 1000, "SELECT {,|sum(v + #) OVER (ORDER BY id)} FROM a"},
		// Side by side, each window would carry the results of all before it, and each grouping set the keys of all others.
		{"windows", 200, "{|SELECT id, max(v) OVER (ORDER BY id + #) AS v FROM (} TABLE a {|) x#}"},
		{"grouping sets", 200, "SELECT count(*) FROM a GROUP BY GROUPING SETS ({,|(v), (k, v + 1)})"},
		{"distinct aggregates", 200, "SELECT {,|count(DISTINCT v + #)} FROM a"},
		{"ands", 5000, "SELECT id FROM a WHERE { AND |v <> -#}"},
		{"ors", 5000, "SELECT id FROM a WHERE { OR |v = # AND k = #}"},
		{"sums", 5000, "SELECT {+|v} FROM a"},
		{"case", 5000, "SELECT CASE v { |WHEN # THEN 'x#'} END FROM a"},
		{"arguments", 5000, "SELECT coalesce({,|nullif(v, v + @)}), concat({,|#, s}), ARRAY[{,|v + #}] FROM a"},
		{"in list", 20_000, "SELECT id FROM a WHERE id IN ({,|#}) AND s NOT IN ({,|'#'})"},
		{"row list", 2000, "SELECT id FROM a WHERE (id, k) IN ({,|(#, @)})"},
		{"values", 20_000, "INSERT INTO b VALUES {,|(-#, 'x' || #)}"},
		{"union all", 1000, "{ UNION ALL |SELECT v + # FROM a}"},
		{"union", 300, "{ UNION |SELECT v % 2 FROM a WHERE k <> #}"},
		{"chain of ctes", 300, "WITH c0 AS (TABLE a), {,|c# AS (SELECT id, v + 1 AS v FROM c@)} TABLE c$last"},
		{"nested subqueries", 300, "{|SELECT v + v % 2 AS v FROM (} TABLE a {|) x#}"},
		{"statements", 5000, "BEGIN; {;|INSERT INTO b VALUES (-#)}; {;|UPDATE b SET name = '#' WHERE k = 1}; COMMIT"},
		{"savepoints", 3000, "BEGIN; {;|SAVEPOINT s#; INSERT INTO b VALUES (-#)}; ROLLBACK TO s1; COMMIT"},
		{"columns", 1500, "CREATE TABLE t ({,|c# int DEFAULT # NOT NULL}); INSERT INTO t DEFAULT VALUES; UPDATE t SET {,|c# = 0}; TABLE t"},
		{"subscripts", 3000, "SELECT to_jsonb(s){|->#} FROM a"},
	} {
		sweep(t, c.name, c.full/10, c.full, func(t *testing.T, n int) cost { return costOfSQL(t, tables(50, 8), expand(c.form, n)) })
	}
}

func expand(form string, n int) string {
	before, rest, found := strings.Cut(form, "{")
	if !found {
		return strings.ReplaceAll(form, "$last", fmt.Sprint(n))
	}
	repeated, after, _ := strings.Cut(rest, "}")
	separator, item, _ := strings.Cut(repeated, "|")
	return before + layers(n, item, separator) + expand(after, n)
}

// The number of paths through diamonds doubles with each layer, so a walk of them all would never end.
func TestSweepOfRelations(t *testing.T) {
	const base = "CREATE TABLE a0 (k int PRIMARY KEY, v int); CREATE TABLE b0 (k int PRIMARY KEY, v int); INSERT INTO b0 VALUES (1, 1);"
	const both = "SELECT k, greatest(x.v, y.v) AS v FROM a@ x JOIN b@ y USING (k)"
	for shape, form := range map[string]string{
		"diamonds":     "{;|CREATE DYNAMIC TABLE a# AS " + both + "; CREATE DYNAMIC TABLE b# AS " + both + "}",
		"side by side": "{;|CREATE DYNAMIC TABLE a# AS SELECT k, v + # AS v FROM a0}",
		"through views": "{;|CREATE VIEW b# AS SELECT k, v FROM a@ UNION SELECT k, v FROM a@;" +
			"CREATE DYNAMIC TABLE a# AS TABLE b#}",
	} {
		for name, script := range map[string]string{
			"read":    "TABLE a$last",
			"refresh": "INSERT INTO a0 VALUES (1, 2); TABLE a$last; UPDATE a0 SET v = 3; TABLE a$last",
			"system":  "TABLE system.dynamic_tables; TABLE system.dependencies; TABLE pg_class; TABLE information_schema.columns",
			"audit":   "AUDIT",
			"explain": "EXPLAIN REFRESH TABLE a$last; VERIFY TABLE a$last; REFRESH TABLE a$last",
			"dimension": "CREATE TABLE f (k int); CREATE DYNAMIC TABLE j AS SELECT v FROM f JOIN a$last FOR SYSTEM_TIME AS OF PROCTIME() t" +
				" ON t.k = f.k; INSERT INTO f VALUES (1); TABLE j",
			"alter": "ALTER TABLE a0 ADD w int; ALTER DYNAMIC TABLE a1 AS SELECT k, v FROM a0; TABLE a$last",
			"stats": statsLine, "dump": dumpLine, "check": checkLine,
		} {
			if !*fullSize && shape != "diamonds" && !slices.Contains([]string{"read", "refresh"}, name) {
				continue
			}
			sweep(t, shape+"/"+name, 40, 300, func(t *testing.T, n int) cost {
				return costOfSQL(t, base+"BEGIN;"+expand(form, n)+"; COMMIT", expand(script, n))
			})
		}
	}
}
