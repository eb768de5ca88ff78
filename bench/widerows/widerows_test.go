package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestBothSystemsReadWhatWasWritten(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, options{rows: 1000, width: 4096, reads: 100, memoryMB: 64}))
	require.Contains(t, out.String(), "| SQLite |")
}
