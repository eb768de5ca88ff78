package engine_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/dialect/mysql"
	"github.com/deltaloom/deltaloom/engine"
)

func dumpOf(t *testing.T, db *engine.DB) string {
	var script strings.Builder
	require.NoError(t, db.Dump(t.Context(), &script))
	return script.String()
}

func restore(t *testing.T, script string) *engine.DB {
	db := openAt(t, engine.Memory)
	session := db.Session()
	require.NoError(t, session.RunScript(t.Context(), strings.NewReader(script), func(*engine.Rows) error { return nil }), script)
	require.NoError(t, session.Close())
	return db
}

// Each case is restored from its dump. Both databases then get the same writes, and must give the same answers.
func TestDumpRecreatesTheDatabase(t *testing.T) {
	for name, c := range map[string]struct{ setup, writes, queries, refused string }{
		"values": {
			setup: `CREATE TABLE v (b bool, s smallint, i bigint, r real, d float8, n numeric, f numeric(9,3), t text, c varchar(5), y bytea,
					day date, ts timestamp, tz timestamptz, iv interval, u uuid, j jsonb, a text[], ia int[]);
				INSERT INTO v (b) VALUES (NULL);
				INSERT INTO v VALUES (true, -32768, -9223372036854775808, 'NaN', '-0', 1.2300, -0.001, E'it''s\r\n\\. -- ; $$ \\ 日本', '', '\x00ff27',
					'0099-01-05 BC', '1999-12-31 23:59:59.999999', '2024-03-31 02:30:00.000001+05:45', '-1 year 2 days -00:00:00.5', 'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11',
					'{"a''\\": ["\n", null, 1e5]}', ARRAY['', 'NULL', NULL, 'a,"b\'], '{}');
				INSERT INTO v (r, d, t, n) VALUES (1.17549435e-38, 0.1 + 0.2::float8, 'back\slash', 1e-30), ('Infinity', 5e-324, 'NULL', 1 / 3.0);
				CREATE TABLE long AS SELECT g, repeat('x', 3000) AS filler FROM generate_series(1, 500) g;
				CREATE TABLE bare (gone int); INSERT INTO bare VALUES (1), (2); ALTER TABLE bare DROP COLUMN gone`,
			queries: "TABLE v; SELECT count(*), sum(g), sum(length(filler)) FROM long; SELECT count(*) FROM bare",
		},
		"names": {
			setup: `CREATE SCHEMA "A ""b"".c"; CREATE SCHEMA empty;
				CREATE TABLE "A ""b"".c"."select" ("from" int PRIMARY KEY, "x;'%s--" text UNIQUE, "line
break" int, Upper int, "Upper" timestamp) WITH (append_only = true, event_time = 'Upper');
				CREATE INDEX "my index" ON "A ""b"".c"."select" (upper);
				SET search_path = "A ""b"".c";
				CREATE VIEW public."view" ("the end") AS SELECT "from" FROM "select" -- a comment
				;
				CREATE MATERIALIZED VIEW "日本" AS SELECT count(*) FROM public."view"`,
			writes:  `INSERT INTO "A ""b"".c"."select" VALUES (1, 'a', 2, 3); CREATE TABLE empty.t (n int); DROP INDEX "A ""b"".c"."my index"`,
			queries: `TABLE "A ""b"".c"."select"; SELECT "the end" FROM "view"; TABLE "A ""b"".c"."日本"`,
			refused: `DELETE FROM "A ""b"".c"."select"; INSERT INTO "A ""b"".c"."select" VALUES (1); INSERT INTO "A ""b"".c"."select" VALUES (2, 'a')`,
		},
		"constraints": {
			setup: `SET timezone = 'Asia/Tokyo';
				CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY (START WITH 10 INCREMENT BY 5), n serial, a int NOT NULL DEFAULT 1 + 2 CHECK (t.a > 0),
					b int, since timestamptz DEFAULT '2024-01-01', CONSTRAINT "a<b" CHECK (a < "b" AND 'a' <> 'b'));
				INSERT INTO t (b) VALUES (4), (5); DELETE FROM t WHERE b = 5;
				ALTER TABLE t RENAME a TO swap; ALTER TABLE t RENAME b TO a; ALTER TABLE t RENAME swap TO b; ALTER TABLE t RENAME TO u`,
			writes:  "INSERT INTO u (a) VALUES (9)",
			queries: "TABLE u",
			refused: "INSERT INTO u (a) VALUES (2); INSERT INTO u (b) VALUES (0); INSERT INTO u (b) VALUES (NULL); INSERT INTO u (id) VALUES (1)",
		},
		"views of what has changed since": {
			setup: `CREATE TABLE t (a int, b int, gone int); INSERT INTO t VALUES (1, 2, 3);
				CREATE VIEW later AS SELECT 1 AS a;
				CREATE VIEW plain AS SELECT a FROM t; CREATE VIEW qualified AS SELECT t.a, x.b FROM public.t, public . "t" x;
				CREATE VIEW own_cte AS WITH c AS (SELECT b FROM t), t AS (SELECT b * 10 AS b FROM c) TABLE t;
				ALTER TABLE t DROP COLUMN gone;
				CREATE DYNAMIC TABLE star AS SELECT * FROM t;
				CREATE OR REPLACE VIEW later AS SELECT a FROM star;
				ALTER TABLE t ADD COLUMN c int DEFAULT 7; ALTER TABLE t RENAME a TO z; ALTER TABLE t RENAME TO u;
				CREATE TABLE t (a text, b text)`,
			writes:  "INSERT INTO u VALUES (4, 5, 6); INSERT INTO t VALUES ('no', 'no')",
			queries: "TABLE plain; TABLE qualified; TABLE own_cte; TABLE star; TABLE later; TABLE u",
		},
		"dynamic tables": {
			setup: `CREATE TABLE t (at timestamptz, n int) WITH (change_retention = '36 hours', change_retention_size = '3MB');
				INSERT INTO t VALUES ('2024-01-01 20:00Z', 1);
				CREATE DYNAMIC TABLE paused WITH (auto_refresh_enable = false) AS SELECT sum(n) FROM t; REFRESH TABLE paused;
				CREATE DYNAMIC TABLE unbuilt WITH (auto_refresh_enable = false) AS TABLE t;
				CREATE DYNAMIC TABLE slow WITH (freshness = '1 hour', auto_refresh_mode = 'full', computing_resource = 'serverless',
					refresh_guc_work_mem = '5MB') AS SELECT n FROM t;
				SET timezone = 'Asia/Tokyo';
				CREATE DYNAMIC TABLE days (day, n) AS SELECT at::date, count(*) FROM t GROUP BY 1; CREATE UNIQUE INDEX ON days (day)`,
			writes:  "INSERT INTO t VALUES ('2024-01-02 20:00Z', 2)",
			queries: "TABLE paused; TABLE unbuilt; TABLE days; SELECT table_name, definition, refresh_mode, freshness FROM system.dynamic_tables",
		},
	} {
		t.Run(name, func(t *testing.T) {
			original := openAt(t, engine.Memory)
			exec(t, original, c.setup)
			restored := restore(t, dumpOf(t, original))
			if !strings.Contains(name, "changed") {
				assert.Equal(t, dumpOf(t, original), dumpOf(t, restored))
			}
			exec(t, original, c.writes)
			exec(t, restored, c.writes)
			for sql := range strings.SplitSeq(c.queries, "; ") {
				assert.Equal(t, query(t, original, sql), query(t, restored, sql), sql)
			}
			for sql := range strings.SplitSeq(c.refused, "; ") {
				if sql != "" {
					_, want := original.Exec(t.Context(), sql)
					require.Error(t, want, sql)
					assert.EqualError(t, second(restored.Exec(t.Context(), sql)), want.Error())
				}
			}
		})
	}
}

func TestDumpOfAMySQLDatabase(t *testing.T) {
	db := openAt(t, engine.Memory, mysql.Dialect())
	exec(t, db, "CREATE TABLE `My table` (id int AUTO_INCREMENT PRIMARY KEY, s varchar(9) DEFAULT \"a\\\\b\", CHECK (id <> 13));"+
		"CREATE VIEW v AS SELECT id, IFNULL(s, '') AS s FROM `My table`; INSERT INTO `My table` (id) VALUES (5)")
	restored := restore(t, dumpOf(t, db))
	exec(t, restored, `INSERT INTO "my table" (id) VALUES (NULL), (20), (NULL)`)
	assert.Equal(t, "5 6 20 21", query(t, restored, `SELECT id FROM v WHERE s = 'a\b' ORDER BY id`))
}
