package script

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestTextFormRoundTrips(t *testing.T) {
	const text = `-- settings: chunk_rows=2 page_rows=3 memory_limit=0 work_mem=256
-- may fail
-- unchecked
INSERT INTO t
  VALUES (';');
-- reopen
-- wait: 1h30m0s
-- checked
BEGIN;
`
	parsed, err := Parse("-- A comment.\n" + text)
	require.NoError(t, err)
	require.Len(t, parsed.Steps, 4)
	require.Equal(t, text, parsed.String())

	_, err = Parse("SELECT 1")
	require.ErrorContains(t, err, "no semicolon")
}

func TestShrinkKeepsOnlyTheCause(t *testing.T) {
	sum := Replaceable('i', "("+Replaceable('i', "a", "1")+" + "+Replaceable('i', "bug", "1")+")", "1")
	large := Script{Settings: Settings{ChunkRows: 2, PageRows: 3}, Steps: []Step{
		{SQL: "BEGIN"},
		{SQL: "SELECT " + List([]string{"x", sum, "y"}) + " FROM t" + Optional(" WHERE z"), MayFail: true},
		{Reopen: true},
	}}
	small := Shrink(large, 100, func(s Script) bool { return s.Settings.PageRows == 3 && strings.Contains(s.String(), "bug") })
	require.Equal(t, "-- settings: chunk_rows=0 page_rows=3 memory_limit=0 work_mem=0\nSELECT bug FROM t;\n", small.String())
}
