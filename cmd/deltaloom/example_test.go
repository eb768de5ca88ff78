package main

import (
	"encoding/csv"
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The first example of Hologres's guide to dynamic tables runs as it is printed there.
func TestHologresExample(t *testing.T) {
	guide, err := os.ReadFile("../../../shared/background/hologres-dynamic-tables.txt")
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the guide is not beside the repository")
	}
	require.NoError(t, err)
	text := string(guide)
	first, last := strings.Index(text, "\n-- 1. "), strings.Index(text, "\n-- 7. ")
	require.True(t, 0 <= first && first < last, "the guide has no steps 1 to 7")
	lastStep, _, _ := strings.Cut(text[last:], ";")

	dir := t.TempDir()
	got := deltaloom(t, text[first:last]+lastStep+";", dir, "--format", "csv")
	require.Equal(t, outcome{out: got.out}, got)
	lines, err := csv.NewReader(strings.NewReader(got.out)).ReadAll()
	require.NoError(t, err)
	require.Len(t, lines, 4)
	assert.Equal(t, []string{"user_id", "order_count", "amount_sum"}, lines[0])
	// User 1 has every 100,000th order, and step 5 adds one whose amount is below 1000.
	assert.Equal(t, []string{"1", "10"}, lines[1][:2])
	assert.Equal(t, []string{"1", "11"}, lines[3][:2])
	before, err := strconv.ParseFloat(lines[1][2], 64)
	require.NoError(t, err)
	after, err := strconv.ParseFloat(lines[3][2], 64)
	require.NoError(t, err)
	assert.InDelta(t, 500, after-before, 500)

	const check = "SELECT refresh_mode, auto_refresh_enable FROM system.dynamic_tables; VERIFY TABLE order_agg"
	const want = "refresh_mode,auto_refresh_enable\nincremental,t\ntable_name,row_count,missing,unexpected\norder_agg,100000,0,0\n"
	assert.Equal(t, outcome{out: want}, deltaloom(t, check, dir, "--format", "csv"))
}
