package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestBothSystemsGiveTheExpectedRows(t *testing.T) {
	var out strings.Builder
	require.NoError(t, run(t.Context(), &out, 2000, 1))
	assert.Equal(t, len(reads), strings.Count(out.String(), "µs |")/2)
}

func TestRowsOutOfOrderAreAWrongAnswer(t *testing.T) {
	backward := func(*draw, []int64) ([]int64, error) { return []int64{2, 1}, nil }
	_, err := read{isOrdered: true}.takeTurn(backward, []draw{{want: []int64{1, 2}}}, nil)
	assert.ErrorContains(t, err, "wrong answer")
}
