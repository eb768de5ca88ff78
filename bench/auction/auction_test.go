package main

import (
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryQueryEqualsDuckDB(t *testing.T) {
	// The last batch has only bids.
	results, err := run(t.Context(), t.TempDir(), options{events: 3040, batch: 1005, seed: 1})
	require.NoError(t, err)
	require.Len(t, results, len(queries))
	for _, r := range results {
		require.Positive(t, r.rows, r.query)
	}
}

func TestSameRows(t *testing.T) {
	require.NoError(t, sameRows([]string{"a", "b"}, []string{"b", "a"}))
	require.Error(t, sameRows([]string{"a", "a", "b"}, []string{"a", "b", "b"}))
	require.Error(t, sameRows([]string{"a"}, nil))
}
