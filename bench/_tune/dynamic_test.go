package main

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

func TestEveryTableEqualsItsQuery(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(&out, options{rows: 1000, rounds: 1, tables: 5, hours: 1, commits: 100, load: 50 * time.Millisecond}))
	require.Equal(t, len(shapes), strings.Count(out.String(), "| 100% |"))
	require.Contains(t, out.String(), "| 200ms |")
}
