package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryTableEqualsDuckDB(t *testing.T) {
	o := options{rows: 50_000, change: 500, rounds: 2}
	measured, err := run(t.Context(), t.TempDir(), o)
	require.NoError(t, err)
	var report strings.Builder
	measured.print(&report, o)
	require.Len(t, measured.tables, len(queries))
	for _, table := range measured.tables {
		require.NotZero(t, table.rows, table.name)
		require.Contains(t, report.String(), table.title)
	}
	require.Greater(t, measured.moves[0].events, measured.moves[1].events)
}
