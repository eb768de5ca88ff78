package mysql_test

import (
	"errors"
	"io"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/dialect/mysql"
	"github.com/deltaloom/deltaloom/engine"
	parser "github.com/deltaloom/deltaloom/sqlparse/mysql"
)

func TestAgainstMariaDB(t *testing.T) {
	server := startMariaDB(t)
	for _, name := range []string{"queries", "writes", "values"} {
		t.Run(name, func(t *testing.T) {
			p := newPair(t, server, name)
			p.runFile("shop.sql")
			p.runFile(name + ".sql")
		})
	}
	t.Run("operands", func(t *testing.T) { testOperands(newPair(t, server, "operands")) })
	t.Run("weights", func(t *testing.T) { testWeights(t, server) })
	t.Run("random spellings", func(t *testing.T) { testRandomSpellings(newPair(t, server, "spellings")) })
	t.Run("dynamic tables", func(t *testing.T) { testDynamicTables(newPair(t, server, "dynamic")) })
	t.Run("dump", func(t *testing.T) { testDump(newPair(t, server, "dump"), "--skip-hex-blob") })
	t.Run("dump in hexadecimal", func(t *testing.T) { testDump(newPair(t, server, "hex"), "--hex-blob") })
}

// testDynamicTables follows a dynamic table through every kind of write, and
// then reads it in the default dialect.
func testDynamicTables(p *pair) {
	const query = "SELECT DATE_FORMAT(placed, '%Y') AS y, IFNULL(c.country, '?') AS country, SUM(state = 'new') AS fresh," +
		" SUM(qty) DIV 2 AS half, GROUP_CONCAT(o.id ORDER BY o.id) AS ids" +
		" FROM orders o LEFT JOIN `Customers` c ON c.id = o.customer AND c.active GROUP BY 1, 2"
	const read = "SELECT * FROM summary ORDER BY ids"
	p.runFile("shop.sql")
	p.expected("CREATE VIEW summary AS " + query)
	_, err := p.db.Exec(p.t.Context(), "CREATE DYNAMIC TABLE `summary` WITH (auto_refresh_mode = 'incremental') AS "+query)
	require.NoError(p.t, err)
	for _, statement := range statementsOf(p.t, "writes.sql") {
		if !strings.HasPrefix(statement, "SELECT") {
			p.run(statement)
			p.run(read)
		}
	}

	p.reopen()
	p.run("UPDATE orders SET qty = 8 WHERE id = 1")
	p.run(read)
}

func testDump(p *pair, blobs string) {
	for _, file := range []string{"shop.sql", "dump.sql"} {
		p.expected(strings.Join(statementsOf(p.t, file), "\n"))
	}
	dump, err := p.server.run("mariadb-dump", "", blobs, p.name)
	require.NoError(p.t, err)
	session := p.db.Session()
	var warnings []string
	require.NoError(p.t, session.RunScript(p.t.Context(), strings.NewReader(dump), func(rows *engine.Rows) error {
		warnings = append(warnings, rows.Result().Warnings...)
		return nil
	}))
	require.Empty(p.t, warnings)
	require.NoError(p.t, session.Close())

	p.run("UPDATE notes SET body = IF(id = 1, 'b', body)")
	p.run("UPDATE notes SET body = 'c', changed = '2002-02-02' WHERE id = 2")
	p.run("UPDATE notes SET body = 'A' WHERE id = 5")
	p.run("ALTER TABLE notes DROP FOREIGN KEY of_order")
	p.run("INSERT INTO notes (id, body) VALUES (3, 'a'), (4, 'd') ON DUPLICATE KEY UPDATE body = VALUES(body)")
	p.run("SELECT id, body, LEAST(YEAR(changed), 2020) FROM notes ORDER BY id")
	p.run("INSERT INTO `Customers` (email) VALUES ('next@example.com')")
	p.run("INSERT INTO `Customers` (email) VALUES ('next@example.com') /* fails */")
	p.run("INSERT INTO `odd one` (doc) VALUES ('{') /* fails */")
	p.run("INSERT INTO `odd one` (`key`, note, seen) VALUES (9, 0x4142, NULL)")
	p.run("INSERT INTO `odd one` (note) VALUES (x'ff') /* fails */")
	for _, table := range []string{"`Customers`", "orders", "revenue"} {
		p.run("SELECT * FROM " + table + " ORDER BY 1")
	}
	p.run("SELECT `key`, MD5(data), doc, seen, exact, took, made, ratio, note FROM `odd one` ORDER BY 1")
}

// pair is a Deltaloom database and a MariaDB one that get the same statements.
type pair struct {
	t         *testing.T
	server    mariadb
	name, dir string
	db        *engine.DB
	session   *engine.Session
}

func newPair(t *testing.T, server mariadb, name string) *pair {
	_, err := server.run("mariadb", "CREATE DATABASE `"+name+"`")
	require.NoError(t, err)
	p := &pair{t: t, server: server, name: name, dir: t.TempDir()}
	p.open(mysql.Dialect())
	t.Cleanup(func() { require.NoError(t, p.db.Close()) })
	return p
}

func (p *pair) open(options ...engine.Option) {
	db, err := engine.Open(p.dir, options...)
	require.NoError(p.t, err)
	p.db, p.session = db, db.Session()
}

func statementsOf(t *testing.T, file string) (statements []string) {
	text, err := os.ReadFile("testdata/" + file)
	require.NoError(t, err)
	script := parser.Dialect{}.NewScript(strings.NewReader(string(text)))
	for source, err := script.Next(); !errors.Is(err, io.EOF); source, err = script.Next() {
		require.NoError(t, err)
		// Those on one line run together, and so in one session of MariaDB.
		if source.Start.Column > 1 && len(statements) > 0 {
			statements[len(statements)-1] += source.Text
		} else {
			statements = append(statements, source.Text)
		}
	}
	require.NotEmpty(t, statements)
	return statements
}

func (p *pair) runFile(file string) {
	for _, statement := range statementsOf(p.t, file) {
		p.run(statement)
	}
}

// run requires the same rows from both, or an error from both if the statement
// is marked as failing.
func (p *pair) run(statement string) {
	got, err := p.actual(statement)
	if strings.Contains(statement, "/* fails */") {
		_, refusal := p.server.query(p.name, statement)
		assert.Error(p.t, refusal, statement)
		assert.Regexp(p.t, `SQLSTATE 2[23]`, err, statement)
		return
	}
	if want := p.expected(statement); assert.NoError(p.t, err, statement) {
		assert.Equal(p.t, want, got, statement)
	}
}

func (p *pair) expected(statement string) [][]string {
	rows, err := p.server.query(p.name, statement)
	require.NoError(p.t, err, statement)
	return rows
}

func (p *pair) actual(statement string) ([][]string, error) {
	return textRows(p.session.Query(p.t.Context(), statement))
}

func textRows(rows *engine.Rows, err error) ([][]string, error) {
	if err != nil {
		return nil, err
	}
	var all [][]string
	for rows.Next() {
		row := make([]string, len(rows.Columns()))
		for i := range row {
			var isNull bool
			if row[i], isNull = rows.Text(i); isNull {
				row[i] = "NULL"
			}
		}
		all = append(all, row)
	}
	return all, errors.Join(rows.Err(), rows.Close())
}
