package models

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/fstest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

// year loads the flights of 2013 by the day, and runs a project on them.
type year struct {
	testing.TB
	// all has every flight, and db those that have been loaded.
	all, db *engine.DB
	project fstest.MapFS
	loaded  int
}

var flightProjects = []string{"models", "features"}

func dayOf2013(day int) time.Time { return time.Date(2013, 1, 1+day, 0, 0, 0, 0, time.UTC) }

func readFlights(t testing.TB) *engine.DB {
	dir, err := filepath.Abs("../../shared/data/nycflights13")
	require.NoError(t, err)
	schema, err := os.ReadFile(filepath.Join(dir, "schema.sql"))
	if os.IsNotExist(err) {
		t.Skip("the nycflights13 data is not in ../shared/data")
	}
	require.NoError(t, err)
	all := open(t, engine.Memory)
	// A cancelled flight has no time of day.
	_, err = all.Exec(t.Context(), fmt.Sprintf(`%s
		COPY flights FROM '%[2]s/flights.csv.gz' (FORMAT csv, HEADER);
		COPY airlines FROM '%[2]s/airlines.csv.gz' (FORMAT csv, HEADER);
		CREATE TABLE timed AS SELECT make_date(year, month, day) + coalesce(hour * 60 + minute, 0) * interval '1 minute' AS departs_at,
			carrier, (row_number() OVER ())::int AS id, tailnum, origin, dest, distance, dep_delay, arr_delay FROM flights ORDER BY 1`, schema, dir))
	require.NoError(t, err)
	return all
}

func newYear(t testing.TB, all, db *engine.DB, name string) *year {
	text, err := os.ReadFile("testdata/flights_" + name)
	require.NoError(t, err)
	y := &year{TB: t, all: all, db: db, project: addFiles(fstest.MapFS{}, string(text))}
	_, err = db.Exec(t.Context(), `CREATE TABLE airlines (carrier text PRIMARY KEY, name text);
		CREATE TABLE flights (departs_at timestamp, carrier text, id int, tailnum text, origin text, dest text, distance int, dep_delay int, arr_delay int)`)
	require.NoError(t, err)
	y.copy("airlines", "TABLE airlines")
	return y
}

func (y *year) copy(table, query string, args ...any) {
	rows, err := y.all.Query(y.Context(), query, args...)
	require.NoError(y, err)
	for batch, err := rows.NextBatch(); err == nil; batch, err = rows.NextBatch() {
		_, err = y.db.Append(y.Context(), table, batch)
		require.NoError(y, err)
		batch.Release()
	}
	require.NoError(y, rows.Close())
}

// load adds the flights up to the end of a day, which counts from 1.
func (y *year) load(day int) {
	y.copy("flights", "SELECT * FROM timed WHERE departs_at >= $1 AND departs_at < $2", dayOf2013(y.loaded), dayOf2013(day))
	y.loaded = day
}

func (y *year) run(o Options) []Step {
	o.EndTime = dayOf2013(y.loaded)
	steps, err := Run(y.Context(), y.db, y.project, o)
	require.NoError(y, err)
	return steps
}

// The rows that 20 daily runs read are the same with 345 days of history as with 31.
func TestDailyRunsOnFlightsDoNotGrow(t *testing.T) {
	const days = 20
	all := readFlights(t)
	for _, name := range flightProjects {
		db, rowsRead := openCounting(t, 2048)
		y := newYear(t, all, db, name)
		var read []int64
		for _, first := range []int{31, 365 - days} {
			y.load(first)
			y.run(Options{})
			rowsRead()
			for range days {
				y.load(y.loaded + 1)
				y.run(Options{})
			}
			read = append(read, rowsRead()/days)
		}
		t.Logf("%s: a daily run reads %d rows in February and %d in December", name, read[0], read[1])
		assert.Greater(t, read[0], int64(800), "a day has more flights than that")
		assert.Less(t, read[1], read[0]*5/4, name)

		const flights = "336776\n"
		if name == "features" {
			assert.Equal(t, flights, query(t, db, "SELECT sum(flights) FROM airline_features"))
			continue
		}
		for _, total := range []string{"sum(flights) FROM routes", "count(*) FROM latest", "sum(flights) FROM hourly", "sum(flights) FROM totals"} {
			assert.Equal(t, flights, query(t, db, "SELECT "+total), total)
		}
	}
}

// BenchmarkFlightsYear makes 365 daily runs on disk. It reports the median time of one
// in each quarter, the last quarter's over the first's, and a full refresh at the end.
func BenchmarkFlightsYear(b *testing.B) {
	all := readFlights(b)
	for _, name := range flightProjects {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				y := newYear(b, all, open(b, b.TempDir()), name)
				timed := func(o Options) float64 {
					started := time.Now()
					y.run(o)
					return time.Since(started).Seconds() * 1000
				}
				var quarters [4][]float64
				for day := range 365 {
					y.load(day + 1)
					quarter := (dayOf2013(day).Month() - 1) / 3
					quarters[quarter] = append(quarters[quarter], timed(Options{}))
				}
				var medians [4]float64
				for i, times := range quarters {
					slices.Sort(times)
					medians[i] = times[len(times)/2]
					b.ReportMetric(medians[i], fmt.Sprintf("Q%d-ms", i+1))
				}
				b.ReportMetric(medians[3]/medians[0], "Q4/Q1")
				b.ReportMetric(timed(Options{FullRefresh: true}), "full-ms")
			}
		})
	}
}
