package models

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
)

// openCounting also returns a function that counts the rows that statements and refreshes have read since its last call.
func openCounting(t testing.TB, chunkRows int) (*engine.DB, func() int64) {
	var counters []*int64
	watch := func(counter *int64) { counters = append(counters, counter) }
	db := open(t, engine.Memory, tuning.With(tuning.Knobs{ChunkRows: chunkRows, NoBackground: true, WatchRowsRead: watch}))
	return db, func() (total int64) {
		for _, counter := range counters {
			total += *counter
		}
		counters = nil
		return total
	}
}

const rowsADay = 240

// openMonth has a table with one chunk for each of 30 days.
func openMonth(t *testing.T) (*engine.DB, func() int64) {
	db, rowsRead := openCounting(t, rowsADay)
	_, err := db.Exec(t.Context(), `CREATE TABLE hits AS SELECT i AS id, at, at::timestamptz AS zoned, at::date AS day
		FROM generate_series(0, 30 * 240 - 1) i, LATERAL (SELECT timestamp '2024-01-01' + i * interval '6 minutes' AS at)`)
	require.NoError(t, err)
	return db, rowsRead
}

func january(day int) time.Time { return time.Date(2024, 1, day, 0, 0, 0, 0, time.UTC) }

func TestABatchReadsOnlyItsDay(t *testing.T) {
	db, rowsRead := openMonth(t)
	staging := regexp.MustCompile(`(?s)CREATE TEMP TABLE deltaloom_stage AS\n(.*?);`)
	for i, c := range []struct {
		upstream, call string
		chunks         int
	}{
		{"{{ config(event_time='at') }} select * from hits", "", 1},
		{"{{ config(event_time='zoned') }} select * from hits", "", 1},
		{"{{ config(event_time='day') }} select * from hits", "", 1},
		{"{{ config(event_time='at', materialized='ephemeral') }} select * from {{ ref('base') }}", "", 1},
		{"{{ config(event_time='at') }} select date_trunc('day', at) as at, count(*) from {{ ref('base') }} group by 1", "", 1},
		{"{{ config(event_time='at') }} select * from hits", ".render()", 30},
		{"select * from hits", "", 30},
	} {
		project := addFiles(fstest.MapFS{}, fmt.Sprintf(`== models/base.sql
			{{ config(event_time='at') }} select at from hits
== models/upstream.sql
			%s
== models/daily%d.sql
			{{ config(materialized='incremental', incremental_strategy='microbatch', event_time='first', batch_size='day', begin='2024-01-01') }}
			select min(at) as first from {{ ref('upstream')%s }} having sum(extract(minute from at)) >= 0`, c.upstream, i, c.call))
		options := Options{EventTimeStart: january(10), EventTimeEnd: january(11)}
		for range 2 {
			rowsRead()
			_, err := Run(t.Context(), db, project, options)
			require.NoError(t, err)
		}
		// The rest is the run's own records.
		assert.InDelta(t, c.chunks*rowsADay, rowsRead(), rowsADay*0.9, c.upstream)

		var listing strings.Builder
		require.NoError(t, Compile(t.Context(), db, project, options, &listing))
		plan := query(t, db, "EXPLAIN ANALYZE "+staging.FindStringSubmatch(listing.String())[1])
		assert.Contains(t, plan, fmt.Sprintf("Chunks of hits: read=%d skipped=%d", c.chunks, 30-c.chunks), c.upstream)
	}
}

func TestAnIncrementalRunReadsOnlyTheLastDay(t *testing.T) {
	for _, settings := range []string{
		"", "unique_key='id'", "unique_key=['day', 'id']", "unique_key='day', incremental_strategy='delete+insert'",
		"incremental_strategy='insert_overwrite', partition_by='day'",
		"incremental_strategy='insert_overwrite', partition_by={'field': 'at', 'data_type': 'timestamp'}",
		// Keys that are scattered over all chunks leave only the predicate to prune by.
		"unique_key='scattered', incremental_predicates=['DBT_INTERNAL_DEST.at >= current_date - 1']",
	} {
		db, rowsRead := openMonth(t)
		project := addFiles(fstest.MapFS{}, fmt.Sprintf(`== models/m.sql
			{{ config(materialized='incremental', cluster_by='at', %s) }}
			select *, md5(id::text) as scattered from hits
			{%% if is_incremental() %%} where at >= (select max(day) from {{ this }}) {%% else %%} order by scattered {%% endif %%}`, settings))
		for range 2 {
			rowsRead()
			steps, err := Run(t.Context(), db, project, Options{EndTime: january(31)})
			require.NoError(t, err)
			require.GreaterOrEqual(t, steps[0].Rows, int64(rowsADay))
		}
		// The day is read from the source, the table and the stage, and the month would be 30 times that.
		assert.Less(t, rowsRead(), int64(7*rowsADay), settings)
	}
}
