package mysql_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/dialect/mysql"
	"github.com/deltaloom/deltaloom/engine"
)

// TestScripts needs no server: beside each script are the rows that MariaDB gave, with views for its dynamic tables.
func TestScripts(t *testing.T) {
	scripts, err := filepath.Glob("testdata/scripts/*.sql")
	require.NoError(t, err)
	require.NotEmpty(t, scripts)
	for _, script := range scripts {
		t.Run(filepath.Base(script), func(t *testing.T) {
			want, err := os.ReadFile(strings.TrimSuffix(script, "sql") + "expected")
			require.NoError(t, err)
			session := open(t, ":memory:", mysql.Dialect()).Session()
			var got strings.Builder
			for _, statement := range statementsOf(t, strings.TrimPrefix(script, "testdata/")) {
				rows, err := textRows(session.Query(t.Context(), statement))
				require.NoError(t, err, statement)
				for _, row := range rows {
					got.WriteString(strings.Join(row, "\t") + "\n")
				}
			}
			assert.Equal(t, string(want), got.String())
		})
	}
}

func open(t *testing.T, dir string, options ...engine.Option) *engine.DB {
	db, err := engine.Open(dir, options...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}
