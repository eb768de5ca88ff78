package planner_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// FuzzPlan checks that whatever parses is planned, or refused with a SQLSTATE that blames the statement.
func FuzzPlan(f *testing.F) {
	c := catalog{}
	tables, err := os.ReadFile("testdata/tables.sql")
	require.NoError(f, err)
	for _, statement := range parse(f, string(tables)) {
		if create, ok := statement.(*sqlparse.CreateTable); ok {
			c.createTable(f, create)
		}
	}
	files, err := filepath.Glob("testdata/queries/*.sql")
	require.NoError(f, err)
	for _, file := range files {
		text, err := os.ReadFile(file)
		require.NoError(f, err)
		for i, line := range strings.Split(string(text), "\n") {
			f.Add(line, i%2 == 0)
		}
	}
	f.Add("INSERT INTO a (id, k) VALUES (1, DEFAULT) ON CONFLICT (id) DO UPDATE SET k = excluded.k + a.x WHERE a.k > $1 RETURNING *", false)
	f.Add("UPDATE a SET (k, x) = (b.k, (SELECT max(y) FROM b)) FROM b WHERE a.id = b.id; DELETE FROM a USING b WHERE a.k = b.k", false)
	f.Add("MERGE INTO a USING b ON a.id = b.id WHEN MATCHED AND y > 1 THEN DELETE WHEN NOT MATCHED THEN INSERT VALUES (b.id, 1, 2)", false)
	f.Fuzz(func(t *testing.T, text string, maintained bool) {
		statements, _ := sqlparse.Parse(text)
		for _, statement := range statements {
			switch statement.(type) {
			case *sqlparse.Query, *sqlparse.Insert, *sqlparse.Update, *sqlparse.Delete, *sqlparse.Merge:
				if _, _, err := planStatement(c.planner(), statement, maintained); err != nil {
					require.NotContains(t, []string{"", sqlerr.Internal}, sqlerr.CodeOf(err), err)
				}
			}
		}
	})
}
