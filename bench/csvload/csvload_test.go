package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBothSystemsLoadTheSameRows(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, 30_000, 1))
	require.Contains(t, out.String(), "| Elapsed |")
}
