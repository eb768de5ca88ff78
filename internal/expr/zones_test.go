package expr_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
)

func namesFrom(t *testing.T, query string) (names []string) {
	result := connect(t).ExecParams(t.Context(), query, nil, nil, nil, nil).Read()
	require.NoError(t, result.Err)
	for _, row := range result.Rows {
		names = append(names, string(row[0]))
	}
	require.Greater(t, len(names), 100)
	return names
}

func TestEveryZoneAbbreviation(t *testing.T) {
	var expressions []string
	for _, name := range namesFrom(t, "SELECT abbrev FROM pg_timezone_abbrevs") {
		for _, local := range []string{"1900-01-01 12:00", "1981-07-01 12:00", "2011-03-27 02:30", "2014-10-26 01:30", "2024-01-15 12:00"} {
			expressions = append(expressions, fmt.Sprintf(`concat_ws('|', timestamptz '%s %s', timestamp '%[1]s' AT TIME ZONE '%[2]s',
				timestamptz '%[1]s' AT TIME ZONE lower('%[2]s'), date_trunc('day', timestamptz '%[1]s', '%[2]s'),
				make_timestamptz(%.4[1]s, 7, 1, 0, 0, 0, '%[2]s'))`, local, name))
		}
		expressions = append(expressions, fmt.Sprintf("time '12:00 %s'", name))
	}
	compareAll(t, expressions)
}

func TestEveryZoneNameInLowerCase(t *testing.T) {
	for _, name := range namesFrom(t, "SELECT name FROM pg_timezone_names WHERE name !~ '^(posix|localtime)'") {
		_, shown, err := datetime.ZoneSetting(strings.ToLower(name))
		require.NoError(t, err)
		require.Equal(t, name, shown)
	}
}
