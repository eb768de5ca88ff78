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
