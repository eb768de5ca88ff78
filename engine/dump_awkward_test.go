package engine_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// outcomeOf returns the text of a query's rows, or its SQLSTATE.
func outcomeOf(t *testing.T, db *engine.DB, sql string) (outcome []string) {
	rows, err := db.Query(t.Context(), sql)
	for err == nil && rows.Next() {
		for i := range rows.Columns() {
			text, _ := rows.Text(i)
			outcome = append(outcome, text)
		}
	}
	if err == nil {
		err = rows.Close()
	}
	return append(outcome, sqlerr.CodeOf(err))
}

// Each case stores what no literal can say, or what its own definition would refuse today.
func TestDumpOfAwkwardDatabases(t *testing.T) {
	const deep = `(repeat('[', 1000) || '"]\""' || repeat(']', 1000))::jsonb`
	for name, c := range map[string]struct{ setup, queries string }{
		"deep jsonb": {
			`CREATE TABLE t (j jsonb, list jsonb[]); INSERT INTO t VALUES (` + deep + `);
			INSERT INTO t SELECT jsonb_build_array(j) FROM t;
			INSERT INTO t SELECT jsonb_build_object('a''', j, '', -1.50, 'bb', '{}'::jsonb), ARRAY['1', NULL, j, '{"a": []}'] FROM t;
			INSERT INTO t SELECT jsonb_set(j, string_to_array(repeat('0,', 990) || '0', ','), j) FROM t WHERE list IS NULL;
			INSERT INTO t SELECT jsonb_agg(j) || to_jsonb(array_agg(j)) FROM t`,
			"TABLE t; SELECT count(DISTINCT j) FROM t",
		},
		"past the ends of the calendar": {
			`SET timezone = 'America/New_York'; CREATE TABLE t (d date, ts timestamp(0), tz timestamptz(2), list date[]);
			INSERT INTO t SELECT first::date, last, last AT TIME ZONE 'UTC', ARRAY[first::date, '2024-01-01']
			FROM (SELECT timestamptz '4714-11-24 00:00+00 BC' AS first, timestamp '294246-12-31 23:59:59.999999' AS last)`,
			"TABLE t",
		},
		"long rows": {
			`CREATE TABLE t (n int, s text, y bytea, j jsonb, list text[], short varchar(3)); INSERT INTO t (n) VALUES (1);
			INSERT INTO t VALUES (2, repeat(E'日''\n', 1700000), decode(repeat('ff00', 600000), 'hex'),
				jsonb_build_array(repeat('x', 20000), ` + deep + `), string_to_array(repeat('a"b,', 9000), ','), 'abc');
			INSERT INTO t (n) VALUES (3); INSERT INTO t (n, y) VALUES (4, convert_to(repeat('y', 8400000), 'UTF8'))`,
			"SELECT n, md5(s), md5(y), md5(j::text), md5(list::text), short FROM t",
		},
		"dynamic tables that fail": {
			`CREATE TABLE t (s text); CREATE DYNAMIC TABLE parsed AS SELECT s::int FROM t; CREATE INDEX ON parsed (s);
			CREATE DYNAMIC TABLE above AS SELECT count(*) FROM parsed; CREATE MATERIALIZED VIEW fine AS SELECT count(*) FROM t;
			CREATE DYNAMIC TABLE paused WITH (auto_refresh_enable = false) AS SELECT s::int FROM t; REFRESH TABLE paused;
			CREATE DYNAMIC TABLE keyed AS TABLE t; CREATE UNIQUE INDEX ON keyed (s); INSERT INTO t VALUES ('x'), ('x')`,
			"TABLE parsed; TABLE above; TABLE fine; DELETE FROM t; INSERT INTO t VALUES ('7'); TABLE parsed; TABLE above; TABLE keyed",
		},
		"a check that its rows have outlived": {
			`SET end_time = '2020-01-01'; CREATE TABLE t (due timestamptz CHECK (due > now())); INSERT INTO t VALUES ('2020-01-02')`,
			"TABLE t; INSERT INTO t VALUES ('2020-01-03')",
		},
		"a view that has lost its key": {
			`CREATE TABLE t (a int PRIMARY KEY, b int); CREATE VIEW v AS SELECT b FROM t GROUP BY a; CREATE VIEW w AS TABLE v;
			INSERT INTO t VALUES (1, 2); ALTER TABLE t DROP CONSTRAINT t_pkey`,
			"TABLE t",
		},
		"names": {
			`CREATE SCHEMA s; SET search_path = s; CREATE TABLE t AS SELECT * FROM read_csv('$FILE');
			CREATE VIEW public.v AS TABLE t; ALTER SCHEMA s RENAME TO "a, b"`,
			"TABLE v",
		},
	} {
		t.Run(name, func(t *testing.T) {
			file := filepath.Join(t.TempDir(), "odd.csv")
			require.NoError(t, os.WriteFile(file, []byte("name,a\x01b\n1,2\n"), 0o600))
			db := openAt(t, engine.Memory)
			_, err := db.Exec(t.Context(), strings.ReplaceAll(c.setup, "$FILE", file))
			require.NoError(t, err)
			restored := restore(t, dumpOf(t, db))
			for query := range strings.SplitSeq(c.queries, "; ") {
				assert.Equal(t, outcomeOf(t, db, query), outcomeOf(t, restored, query), query)
			}
		})
	}
}
