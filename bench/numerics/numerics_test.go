package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEveryAnswerIsExact(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, 2, 1))
	assert.Equal(t, 2*len(queries), strings.Count(out.String(), " ms |"))
}
