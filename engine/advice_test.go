package engine_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAdviceMeansOneTableUnderEverySearchPath(t *testing.T) {
	const tables = `CREATE TABLE sales (shop int, amount int); INSERT INTO sales SELECT i % 10, i FROM generate_series(1, 1000) AS i;
		CREATE TABLE archive (shop int, amount int) WITH (append_only);
		CREATE DYNAMIC TABLE "Top ""one""" AS SELECT shop, max(amount) FROM (TABLE sales UNION ALL TABLE archive) s GROUP BY shop;`
	advised := regexp.MustCompile(`drop dynamic table (.*), run (ALTER .*\)), and create`)
	for _, c := range []struct{ object, schema, otherSchema, otherTop string }{
		{"sales", "public", `"EU.shop"`, `"EU.shop".Top "one"`},
		{`"EU.shop".sales`, `"EU.shop"`, "public", `Top "one"`},
	} {
		db := open(t, tables+`CREATE SCHEMA "EU.shop"; SET search_path = "EU.shop";`+tables, noBackground)
		var object, finding, advice string
		require.NoError(t, db.QueryRow(t.Context(), "AUDIT TABLE "+c.schema+".sales").Scan(&object, &finding, &advice))
		assert.Equal(t, c.object, object)
		steps := advised.FindStringSubmatch(advice)
		require.NotNil(t, steps, advice)
		exec(t, db, "SET search_path = "+c.otherSchema+"; CREATE TEMP TABLE sales (); DROP TABLE "+steps[1]+";"+steps[2])
		assert.Equal(t, c.otherTop, query(t, db, "SELECT table_name FROM system.dynamic_tables"))
		assert.Equal(t, c.schema, query(t, db, "SELECT quote_ident(table_schema) FROM system.tables WHERE append_only AND table_name = 'sales'"))
	}
}

func TestErrorsAndHintsNameTheSchema(t *testing.T) {
	db := open(t, `CREATE TABLE sales (); CREATE SCHEMA "EU"; CREATE TYPE mood AS ENUM ();
		CREATE TABLE "EU".sales (id int CONSTRAINT "Key" PRIMARY KEY, "How" mood);
		CREATE DYNAMIC TABLE "EU"."a\b" AS SELECT * FROM "EU".sales; CREATE INDEX "By id" ON "EU"."a\b" (id)`)
	for _, c := range []struct{ sql, code, want string }{
		{`DROP TABLE "EU".sales`, "2BP01", `cannot drop table "EU".sales because other objects depend on it: dynamic table "EU"."a\b"`},
		{`ALTER TABLE "EU".sales DROP "How"`, "2BP01", `cannot drop column "How" of table "EU".sales`},
		{`DROP INDEX "EU"."Key"`, "2BP01", `use ALTER TABLE "EU".sales DROP CONSTRAINT "Key"`},
		{`ALTER TABLE "EU"."a\b" AS SELECT 1 AS other`, "2BP01", `the index "EU"."By id" uses it`},
		{`DROP SCHEMA "EU"`, "2BP01", `cannot drop schema "EU" because`},
		{`DROP TYPE mood`, "2BP01", `type public.mood`},
		{`CREATE TEMP VIEW v AS TABLE sales; DROP TABLE sales`, "2BP01", `table public.sales because other objects depend on it: view pg_temp.v`},
		{`DROP TABLE "EU".slaes`, "42P01", `did you mean "EU"."sales"?`},
		{`DELETE FROM "EU".slaes`, "42P01", `did you mean "EU"."sales"?`},
		{`DROP TABLE "EU"."a\c"`, "42P01", `did you mean "EU"."a\b"?`},
	} {
		failure := fails(t, db, c.code, c.sql)
		assert.Contains(t, failure.Message+"; "+failure.Hint, c.want)
	}
}

func TestRefreshHistoryFollowsARenamedTable(t *testing.T) {
	db := open(t, "CREATE DYNAMIC TABLE a AS SELECT 1; ALTER TABLE a RENAME TO b; CREATE DYNAMIC TABLE a AS SELECT 2")
	assert.Equal(t, "b a", query(t, db, "SELECT table_name FROM system.refresh_history"))
}
