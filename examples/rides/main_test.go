package main

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/models"
)

const byDay = "extract(day from day) || '=' || "

// patterns holds, worked out from the files in days, what each hand-written model has after each day.
// Exact is the right answer after the last, and drift is what a rebase then finds.
var patterns = []struct {
	model, cell, order string
	byHand             [4]string
	exact, drift       string
}{
	{
		"tap_log", "tap_id", "tap_id",
		[4]string{"0 1 2 3", "0 1 2 3 4 5", "0 1 2 3 4 5 7", "0 1 2 3 4 5 7 8 9"},
		"0 1 1 2 2 3 4 5 6 7 8 9", "DRIFT: 3 rows missing",
	},
	{
		"daily_taps", byDay + "taps", "day",
		[4]string{"2=1 1=3", "2=1 1=5 2=1", "2=1 1=5 2=1 3=1", "2=1 1=5 2=1 3=1 4=1 6=1"},
		"2=1 1=7 2=1 3=1 4=1 6=1", "DRIFT: 1 row different",
	},
	{
		"drivers", "city", "driver_id",
		[4]string{"Oslo Bergen", "Bodø Bergen", "Bodø Bergen", "Bodø Bergen"},
		"Bodø", "DRIFT: 1 row unexpected",
	},
	{
		"unique_taps", "tap_id", "tap_id",
		[4]string{"0 1 2 3", "0 1 2 3 4 5", "0 1 2 3 4 5 6 7", "0 1 1 2 3 4 5 6 7 8 9"},
		"0 1 2 3 4 5 6 7 8 9", "DRIFT: 1 row duplicated",
	},
	{
		"first_screens", "rider || '=' || screen", "rider",
		[4]string{"ann=map bob=quote", "ann=map bob=quote", "ann=map bob=quote cat=map", "ann=map bob=quote cat=map"},
		"ann=map bob=map cat=map", "DRIFT: 1 row different",
	},
	{
		"daily_riders", byDay + "riders", "day",
		[4]string{"2=1 1=2", "2=1 1=3 2=1", "2=1 1=4 2=1 3=1", "2=1 1=5 2=1 3=1 4=1 6=1"},
		"2=1 1=2 2=1 3=1 4=1 6=1", "DRIFT: 1 row different",
	},
	{
		// The tap of 2 February leaves the window on 3 March.
		"taps_30_days", byDay + "taps", "day",
		[4]string{"2=1 1=4", "2=1 1=6 2=7", "2=1 1=6 2=8 3=8", "2=1 1=6 2=8 3=9 4=10 6=11"},
		"2=1 1=8 2=9 3=9 4=10 6=11", "DRIFT: 2 rows different",
	},
	{
		"rides", "fare::int || '+' || tip::int", "ride_id",
		[4]string{"20+0 35+3", "20+4 35+3 12+0", "20+4 35+3 12+2", "20+4 35+3 12+2"},
		"20+4 35+5 12+2", "DRIFT: 1 row different",
	},
	{
		"sessions", "session_id || taps", "session_id",
		[4]string{"a2 b1", "a2 b1 c1 c1", "a2 b1 c1 c1 d1", "a2 b1 c1 c1 d1 e1 f1"},
		"a2 b2 c2 d1 e1 f1 z1", "DRIFT: 1 row missing, 1 row unexpected",
	},
}

func TestDynamicTablesAreExactWhereHandWrittenModelsDrift(t *testing.T) {
	dir := t.TempDir()
	var db *engine.DB
	read := func(table, cell, order string) (text string) {
		query := "SELECT string_agg((" + cell + ")::text, ' ' ORDER BY " + order + ") FROM " + table
		require.NoError(t, db.QueryRow(t.Context(), query).Scan(&text))
		return text
	}
	for i, day := range days {
		var err error
		db, err = engine.Open(dir)
		require.NoError(t, err)
		require.NoError(t, load(t.Context(), db, day))
		steps, err := run(t.Context(), db, day, models.Options{})
		require.NoError(t, err)
		for _, step := range steps {
			assert.Empty(t, step.Warnings, step.Name)
		}
		for _, p := range patterns {
			assert.Equal(t, p.byHand[i], read(p.model, p.cell, p.order), "%s on %s", p.model, day)
		}
		require.NoError(t, db.Close())
	}

	db, err := engine.Open(dir)
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	assert.Equal(t, strings.TrimSpace(strings.Repeat("incremental ", len(patterns))), read("system.dynamic_tables", "refresh_mode", "table_name"))
	for _, p := range patterns {
		assert.Equal(t, p.exact, read(p.model+"_exact", p.cell, p.order), p.model)
	}
	steps, err := run(t.Context(), db, days[len(days)-1], models.Options{RebaseIncremental: true})
	require.NoError(t, err)
	drift := map[string]string{}
	for _, step := range steps {
		if step.Drift != nil {
			drift[step.Name] = step.Drift.String()
		}
	}
	for _, p := range patterns {
		assert.Equal(t, p.drift, drift[p.model], p.model)
		assert.Equal(t, "no drift", drift[p.model+"_exact"], p.model)
		// No rebuild joins a session across batches.
		if p.model != "sessions" {
			assert.Equal(t, p.exact, read(p.model, p.cell, p.order), p.model)
		}
	}
}

func TestReplayEndsWithTheDrift(t *testing.T) {
	db, err := engine.Open(engine.Memory)
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()
	var out strings.Builder
	require.NoError(t, replay(t.Context(), db, &out))
	assert.Contains(t, out.String(), "different: day=2024-03-01, riders=5 (rebuilt: 2)")
}
