package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestEveryTableEqualsItsQuery(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(&out, options{rows: 10_000, tables: 4, steps: 3}))
	require.Equal(t, 1+len(mixes), strings.Count(out.String(), "| 100 |"))
}
