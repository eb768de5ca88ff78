package engine_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/deltaloom/deltaloom/engine"
)

const charges = `CREATE DOMAIN percent AS int NOT NULL DEFAULT 7 CHECK (VALUE BETWEEN 0 AND 100);
	CREATE FUNCTION half(p percent) RETURNS int RETURN p / 2;
	CREATE TABLE batteries (id int PRIMARY KEY, charge percent CHECK (half(charge) <> 13));
	CREATE FUNCTION above(n int) RETURNS bigint LANGUAGE sql AS 'SELECT count(*) FROM batteries WHERE half(charge) > n';
	CREATE DYNAMIC TABLE counts AS SELECT above(0) AS little, above(10) AS much;`

func TestDumpOfFunctionsAndDomains(t *testing.T) {
	db := open(t, charges+`CREATE SCHEMA other; SET search_path = other;
		CREATE TYPE mood AS ENUM ('sad', 'glad'); CREATE DOMAIN cheer AS mood CHECK (VALUE <> 'sad');
		CREATE FUNCTION outermost() RETURNS int RETURN 0; CREATE FUNCTION innermost() RETURNS int RETURN 5;
		CREATE OR REPLACE FUNCTION outermost() RETURNS int RETURN innermost();
		CREATE TABLE days (m cheer, n int DEFAULT outermost()); INSERT INTO public.batteries VALUES (1, 80)`)
	restored := restore(t, dumpOf(t, db))
	exec(t, restored, "INSERT INTO batteries (id) VALUES (2); INSERT INTO other.days VALUES ('glad')")
	assert.Equal(t, "2|1|glad|5", query(t, restored, "SELECT * FROM counts, other.days"))
	fails(t, restored, "23514", "INSERT INTO batteries VALUES (3, 101)")
	fails(t, restored, "23514", "INSERT INTO batteries VALUES (3, 26)")
	fails(t, restored, "23514", "INSERT INTO other.days VALUES ('sad')")
}

func TestMigrateFunctionsAndDomains(t *testing.T) {
	db := open(t, "SELECT 1")
	assert.Contains(t, migrate(t, db, charges), "create domain percent, create function half")
	exec(t, db, "INSERT INTO batteries VALUES (1, 80)")
	assert.Empty(t, migrate(t, db, charges))
	const plain = "CREATE TABLE batteries (id int PRIMARY KEY, charge %s);"
	for schema, code := range map[string]string{
		"CREATE DOMAIN percent AS int;" + fmt.Sprintf(plain, "percent"):                "0A000",
		"CREATE DOMAIN small AS int CHECK (VALUE < 10);" + fmt.Sprintf(plain, "small"): "23514",
		fmt.Sprintf(plain, "percent"):                                                  "2BP01",
	} {
		_, err := db.Migrate(t.Context(), schema, engine.MigrateOptions{})
		requireCode(t, code, err)
	}
	steps := migrate(t, db, "CREATE DOMAIN large AS int CHECK (VALUE > 10);"+fmt.Sprintf(plain, "large"))
	assert.Contains(t, steps, "drop function above, drop function half, drop domain percent")
	exec(t, db, "INSERT INTO batteries VALUES (2, 500)")
	fails(t, db, "23514", "INSERT INTO batteries VALUES (3, 5)")
}

func TestWhatFunctionsAndDomainsRefuse(t *testing.T) {
	db := open(t, charges+"CREATE FUNCTION twice(x float8) RETURNS float8 RETURN x + x")
	for _, statement := range []string{
		"CREATE FUNCTION f() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN END'",
		"CREATE FUNCTION f() RETURNS void LANGUAGE sql AS 'DELETE FROM batteries'",
		"CREATE FUNCTION f() RETURNS bigint RETURN nextval('s')",
		"CREATE FUNCTION f() RETURNS int LANGUAGE sql AS 'WITH d AS (DELETE FROM batteries) SELECT 1'",
		"CREATE FUNCTION f(a anyelement) RETURNS int RETURN 1",
		"CREATE FUNCTION f(n int) RETURNS int RETURN f(n - 1)",
		"CREATE FUNCTION f() RETURNS float8 LANGUAGE sql AS 'SELECT random() FROM batteries'",
		"CREATE FUNCTION half(t text) RETURNS int RETURN 1",
		"CREATE FUNCTION lower(n int) RETURNS int RETURN 1",
		"CREATE OR REPLACE FUNCTION half(p percent) RETURNS int RETURN p",
		"CREATE TABLE t (n int CHECK (above(n) > 0))",
		"CREATE TABLE t (p percent[])",
		"SELECT twice(random())",
		"DROP DOMAIN percent CASCADE",
		"ALTER DOMAIN percent DROP NOT NULL",
	} {
		fails(t, db, "0A000", statement)
	}
	fails(t, db, "2BP01", "ALTER SCHEMA public RENAME TO other")
	exec(t, db, "CREATE OR REPLACE FUNCTION half(p  percent) RETURNS int RETURN p/2")
}
