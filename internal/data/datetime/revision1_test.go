package datetime

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheFirstRevisionReadsWhatTodaysRefuses(t *testing.T) {
	var first ZoneBook
	first.KeepFirstRevision()
	for text, want := range map[string]Interval{
		"5 ago": {Micros: -5 * Second}, "1 day2 hours": {Days: 1, Micros: 2 * Hour}, "2.5-2": {Months: 32}, "P--1Y": {Months: -12},
	} {
		got, err := ParseInterval(text, &first)
		require.NoError(t, err)
		assert.Equal(t, want, got, text)
		_, err = ParseInterval(text, nil)
		assert.Error(t, err, text)
	}
	for text, want := range map[string]int64{"Friday 1970-01-02": Day, "1970/Jan/2T1: PM": Day + 13*Hour, "1970-1-2 1:00 am pm": Day + 13*Hour} {
		got, err := first.ParseTimestamp(text)
		require.NoError(t, err)
		assert.Equal(t, want, got, text)
		_, err = ParseTimestamp(text)
		assert.Error(t, err, text)
	}
}
