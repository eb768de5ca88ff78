package datetime

import (
	"archive/zip"
	"io/fs"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRecordedRulesGiveEveryZonesAnswers(t *testing.T) {
	root, err := exec.Command("go", "env", "GOROOT").Output()
	require.NoError(t, err)
	zones, err := zip.OpenReader(filepath.Join(strings.TrimSpace(string(root)), "lib", "time", "zoneinfo.zip"))
	require.NoError(t, err)
	defer func() { require.NoError(t, zones.Close()) }()
	require.Greater(t, len(zones.File), 400)
	for _, file := range zones.File {
		data, err := fs.ReadFile(zones, file.Name)
		require.NoError(t, err)
		original, err := time.LoadLocationFromTZData(file.Name, data)
		require.NoError(t, err)
		rules, err := rulesOf(original)
		require.NoError(t, err, file.Name)
		recorded, err := time.LoadLocationFromTZData(file.Name, rules)
		require.NoError(t, err, file.Name)

		agrees := func(at time.Time) {
			if want, got := settingAt(at.In(original)), settingAt(at.In(recorded)); want != got {
				t.Fatalf("%s at %s: want %v, got %v", file.Name, at, want, got)
			}
		}
		for _, years := range [][2]int{{-4000, -3999}, {1800, 2140}, {2399, 2402}, {250_000, 250_003}} {
			from, until := newYear(years[0], original), newYear(years[1], original)
			for _, change := range changesBetween(from, until) {
				agrees(time.Unix(change.at-1, 0))
				agrees(time.Unix(change.at, 0))
			}
			for at := from; at.Before(until); at = at.AddDate(0, 0, 100) {
				agrees(at)
			}
		}
		again, err := rulesOf(recorded)
		require.NoError(t, err)
		require.Equal(t, rules, again, file.Name)
	}
}

func TestBookKeepsTheRulesThatItStartsWith(t *testing.T) {
	denver, err := rulesOf(systemZone("America/Denver"))
	require.NoError(t, err)
	book, err := NewZoneBook([]ZoneRules{{"America/Lima", denver}})
	require.NoError(t, err)
	edition := book.Edition()

	// Midnight in Denver in July is 06:00 UTC, in Lima 05:00, and in Paris 22:00 the day before.
	midnight := time.Date(2024, time.July, 1, 0, 0, 0, 0, time.UTC).UnixMicro()
	for _, c := range []struct {
		book  *ZoneBook
		zone  string
		hours int64
	}{{book, "america/lima", 6}, {nil, "America/Lima", 5}, {book, "Europe/Paris", -2}, {book, "UTC", 0}, {book, "UTC+3", 3}} {
		instant, err := ParseInstant("2024-07-01 00:00 "+c.zone, nil, c.book)
		require.NoError(t, err)
		assert.Equal(t, midnight+c.hours*Hour, instant, c.zone)
	}
	assert.Len(t, book.Rules(), 2)
	assert.Greater(t, book.Edition(), edition)
	assert.Equal(t, []string{"America/Lima"}, book.Changed())
}
