package mysql_test

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/dialect/mysql"
	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// alone returns a pair that has no MariaDB, after running some statements.
func alone(t *testing.T, statements string) *pair {
	p := &pair{t: t, dir: t.TempDir()}
	p.open(mysql.Dialect())
	t.Cleanup(func() { require.NoError(t, p.db.Close()) })
	p.answer(statements)
	return p
}

func (p *pair) answer(statement string) string {
	p.t.Helper()
	rows, err := p.actual(statement)
	require.NoError(p.t, err, statement)
	var lines []string
	for _, row := range rows {
		lines = append(lines, strings.Join(row, "|"))
	}
	return strings.Join(lines, " ")
}

func (p *pair) refuses(statement, cause string) {
	p.t.Helper()
	_, err := p.actual(statement)
	assert.Equal(p.t, sqlerr.FeatureNotSupported, sqlerr.CodeOf(err), "%s: %v", statement, err)
	assert.ErrorContains(p.t, err, cause, statement)
}

func (p *pair) runScript(script string) {
	require.NoError(p.t, p.session.RunScript(p.t.Context(), strings.NewReader(script), (*engine.Rows).Err), script)
}

func (p *pair) reopen(options ...engine.Option) {
	require.NoError(p.t, p.db.Close())
	p.open(options...)
}

func TestForeignKeyOfADumpIsEnforced(t *testing.T) {
	p := alone(t, `SET foreign_key_checks = 0;
		CREATE TABLE songs (id INT PRIMARY KEY, album_id INT, FOREIGN KEY (album_id) REFERENCES albums (id) ON UPDATE CASCADE);
		INSERT INTO songs VALUES (1, 1), (2, 2), (3, 9);
		SET foreign_key_checks = 1`)
	violates := func(statement string) {
		_, err := p.actual(statement)
		assert.ErrorContains(t, err, `"songs_ibfk_1"`, statement)
	}
	violates("INSERT INTO songs VALUES (4, 1)")
	p.answer("CREATE TABLE albums (id INT PRIMARY KEY, title TEXT); INSERT INTO albums VALUES (1, 'a'), (2, 'b')")
	for range 2 {
		for _, statement := range []string{
			"INSERT INTO songs VALUES (4, 9)", "UPDATE songs SET album_id = 8", "DELETE FROM albums WHERE id = 2",
			"REPLACE INTO albums VALUES (1, 'c')", "TRUNCATE albums", "DROP TABLE albums",
		} {
			violates(statement)
		}
		p.answer("UPDATE songs SET id = id + 10")
		p.restoreFromDump()
	}
	p.answer("INSERT INTO albums VALUES (1, 'c') ON DUPLICATE KEY UPDATE id = 7")
	p.answer("SET foreign_key_checks = 0; DROP TABLE albums; CREATE TABLE albums (id INT PRIMARY KEY); INSERT INTO albums VALUES (2)")
	p.answer("SET foreign_key_checks = 1; RENAME TABLE albums TO records; UPDATE records SET id = 3")
	assert.Equal(t, "7,3,9", p.answer("SELECT GROUP_CONCAT(album_id ORDER BY id) FROM songs"))
}

func TestRefusals(t *testing.T) {
	p := alone(t, "CREATE TABLE t (d DATE, never DATETIME DEFAULT '0000-00-00 00:00:00', took TIME, y YEAR);"+
		"INSERT INTO t VALUES ('2024-01-01', NULL, 1, 24)")
	for statement, cause := range map[string]string{
		"INSERT INTO t (d) VALUES (NULL)":                      "zero date",
		"INSERT INTO t VALUES ('2024-00-01', NULL, 0, 0)":      "zero date",
		"SELECT d > '2024-02-30' FROM t":                       "2024-02-30",
		"SELECT took < d FROM t":                               "TIME in place of a date",
		"SELECT y < d FROM t":                                  "YEAR in place of a date",
		"SELECT ~0":                                            "18446744073709551615",
		"SELECT 'aa' REGEXP '(a)\\\\1'":                        `\1 in a regular expression`,
		"SELECT REGEXP_REPLACE('a', '(a)', '$1')":              "$ and a digit",
		"SELECT STR_TO_DATE('2024-03', '%Y-%m')":               "STR_TO_DATE",
		"SELECT LAST_INSERT_ID()":                              "LAST_INSERT_ID",
		"SELECT JSON_EXTRACT('[]', '$[*]')":                    "JSON path",
		"SELECT 'a' COLLATE utf8mb4_turkish_ci":                "utf8mb4_turkish_ci",
		"CREATE TABLE u (a TEXT) COLLATE = utf8mb4_turkish_ci": "utf8mb4_turkish_ci",
		"CREATE DATABASE d COLLATE utf8mb4_turkish_ci":         "utf8mb4_turkish_ci",
		"CREATE TABLE u (a TEXT CHARACTER SET gbk)":            "gbk",
	} {
		p.refuses(statement, cause)
	}
}

func TestCommitAfterAnErrorFails(t *testing.T) {
	p := alone(t, "CREATE TABLE t (n INT NOT NULL); BEGIN; INSERT INTO t VALUES (1)")
	_, err := p.actual("INSERT INTO t VALUES (NULL)")
	require.Error(t, err)
	_, err = p.actual("COMMIT")
	assert.Equal(t, sqlerr.FailedTransaction, sqlerr.CodeOf(err))
	assert.Equal(t, "0", p.answer("SELECT COUNT(*) FROM t"))
}

func TestNestingStaysBounded(t *testing.T) {
	p := alone(t, "SELECT 1")
	_, err := p.actual("SELECT " + strings.Repeat("NULLIF(", 60) + "RAND()" + strings.Repeat(", 1)", 60))
	assert.Equal(t, sqlerr.StatementTooComplex, sqlerr.CodeOf(err))
}

func TestDefinitionsSurviveADump(t *testing.T) {
	p := alone(t, `CREATE DATABASE shop COLLATE utf8mb4_0900_ai_ci; USE shop;
		CREATE TABLE t (c CHAR(3), e ENUM('it''s', 'B') NOT NULL, s SET('x', 'y') DEFAULT 'Y,x', y YEAR, took TIME(1), b BINARY(2));
		CREATE TABLE u (n INT) COLLATE = utf8mb4_bin; CREATE VIEW v AS SELECT e, y / 3 AS third FROM t;
		INSERT INTO t (c, y, took, b) VALUES ('a ', 7, 100, 'a')`)
	p.restoreFromDump()
	p.answer(`USE shop; INSERT INTO t (c, e, y, took, b) VALUES ('A  ', 'b', '70', '1 2:3:4.56', 'b');
		ALTER TABLE t ADD COLUMN later TEXT DEFAULT 'ß'; ALTER TABLE u ADD COLUMN later TEXT; INSERT INTO u VALUES (1, 'a')`)
	assert.Equal(t, "a|it's|x,y|2007|00:01:00.0|a\x00|ß A|B|x,y|1970|26:03:04.5|b\x00|ß",
		p.answer("SELECT * FROM t WHERE c = 'a' AND later = 'SS' ORDER BY e"))
	assert.Equal(t, "it's|669.0000 B|656.6667", p.answer("SELECT * FROM v ORDER BY e"))
	assert.Equal(t, "0", p.answer("SELECT later = 'A' FROM u"))
}

func TestTheDefaultDialectKeepsToEachColumnsCollation(t *testing.T) {
	p := alone(t, "CREATE TABLE t (name VARCHAR(9) UNIQUE, code CHAR(3), size ENUM('s', 'm')); INSERT INTO t VALUES ('Ann', 'a', 'm')")
	p.reopen()
	p.answer(`CREATE TABLE plain (name text); INSERT INTO plain VALUES ('ann'), ('Ann')`)
	p.runScript("COPY t FROM STDIN;\nbo\tb  \tS\n\\.\n")
	assert.Equal(t, "bo|b|1|s Ann|a|1|m", p.answer("SELECT name, code, length(code), size FROM t ORDER BY size"))
	assert.Equal(t, "t|t|t|t|t|f|f|t|M", p.answer(`SELECT name = 'ANN', name LIKE 'a%', name || 'x' = 'ANNX', name = ANY (ARRAY['ANN', code]),
		name::text IN ('ANN', 'x'), name = 'ANN' COLLATE "C", upper(name COLLATE "C") = name, size = 'M', upper(size) FROM t WHERE code = 'A'`))
	assert.Equal(t, "2", p.answer("SELECT count(*) FROM t JOIN plain USING (name)"))
	assert.Equal(t, "name|character varying|utf8mb4_general_ci code|character varying|utf8mb4_general_ci size|text|utf8mb4_general_ci",
		p.answer("SELECT column_name, data_type, collation_name FROM information_schema.columns WHERE table_name = 't' ORDER BY ordinal_position"))
	_, err := p.actual("INSERT INTO t (name) VALUES ('ANN')")
	assert.Equal(t, sqlerr.UniqueViolation, sqlerr.CodeOf(err))

	// So does MySQL's: plain is like a column of an earlier release.
	p.reopen(mysql.Dialect())
	assert.Equal(t, "ann", p.answer("SELECT name FROM plain WHERE name = 'ann' OR CONCAT(name, 'x') LIKE 'ANN%'"))
	assert.Equal(t, "1", p.answer("SELECT COUNT(*) FROM t JOIN plain USING (name)"))
}
