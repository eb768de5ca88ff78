package difftest

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/testkit/difftest/script"
	"github.com/deltaloom/deltaloom/internal/testkit/pgtest"
)

// moduleRoot is relative to this package, where its tests run.
const moduleRoot = "../../.."

func TestMain(m *testing.M) { pgtest.Main(m) }

func TestCases(t *testing.T) {
	forEachCase(t, ConnectPostgres(t))
}

// This one needs no PostgreSQL.
func TestCasesAgainstAdHocQueries(t *testing.T) {
	forEachCase(t, nil)
}

func forEachCase(t *testing.T, reference *Postgres) {
	paths, err := filepath.Glob(filepath.Join(moduleRoot, "testdata", "cases", "*.sql"))
	require.NoError(t, err)
	require.NotEmpty(t, paths)
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".sql"), func(t *testing.T) {
			history, err := script.Read(path)
			require.NoError(t, err)

			asWritten := Runner{Postgres: reference}
			require.NoError(t, asWritten.Run(history), "as written")
			require.Positive(t, asWritten.Compared, "the case has no view")
			manual := Runner{Postgres: reference, Manual: true}
			require.NoError(t, manual.Run(history), "with manual refresh and reopening")
			if history.Settings == (script.Settings{}) {
				history.Settings = script.Settings{ChunkRows: 2, PageRows: 2}
				require.NoError(t, asWritten.Run(history), "with tiny chunks and pages")
			}
		})
	}
}

func TestDiffCountsDuplicates(t *testing.T) {
	rows := func(rows ...string) Result { return Result{Rows: rows} }
	require.Empty(t, Diff(rows("1", "2", "2"), rows("2", "1", "2")))
	require.Contains(t, Diff(rows("1", "2", "2"), rows("1", "1", "2")), "missing    2")
	require.Contains(t, Diff(Result{Types: []string{"bigint"}}, Result{Types: []string{"numeric"}}), "columns")
}

func TestOnlyNumericsLoseTrailingZeros(t *testing.T) {
	result := Result{Types: []string{"numeric", "numeric", "numeric", "text", "text", "text"}}
	values := []string{"100.00", "0.50", "100", "1.0", "NULL", ""}
	result.addRow(func(i int) (string, bool) { return values[i], values[i] == "" })
	require.Equal(t, []string{`100|0.5|100|1.0|"NULL"|NULL`}, result.Rows)
	require.Equal(t, []string{`100.00|0.50|100|1.0|"NULL"|NULL`}, result.Exact)
}
