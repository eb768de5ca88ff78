package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryQueryEqualsDuckDB(t *testing.T) {
	measured, err := run(t.Context(), t.TempDir(), options{scale: 0.01, change: 0.05, rounds: 2})
	require.NoError(t, err)
	require.Len(t, measured.queries, queryCount)
	for _, q := range measured.queries {
		require.Len(t, q.refreshes, 2)
	}
}

func TestSameRows(t *testing.T) {
	require.NoError(t, sameRows([][]string{{"a", "0.3333333333333333"}, {"b", "2.0"}}, [][]string{{"b", "2"}, {"a", "0.33333333333333333333"}}))
	require.Error(t, sameRows([][]string{{"56586554400.73"}}, [][]string{{"56586554400.74"}}))
	require.Error(t, sameRows([][]string{{"NULL"}}, [][]string{{"0"}}))
	require.Error(t, sameRows([][]string{{"1"}}, nil))
}
