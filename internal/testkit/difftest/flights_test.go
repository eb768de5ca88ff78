package difftest

import (
	"compress/gzip"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/testkit/difftest/script"
)

var flightViews = [][2]string{
	{"carrier_months", `SELECT a.name, f.month, count(*) AS flights, count(f.dep_time) AS departed, avg(f.dep_delay) AS mean_delay,
		min(f.arr_delay) AS best, max(f.arr_delay) AS worst, count(*) FILTER (WHERE f.arr_delay > 15) AS late
		FROM flights f LEFT JOIN airlines a USING (carrier) GROUP BY 1, 2`},
	{"fleet", `SELECT p.manufacturer, f.origin, count(*) AS flights, count(DISTINCT p.tailnum) AS planes, sum(f.distance::bigint * p.seats) AS seat_miles
		FROM flights f FULL JOIN planes p ON p.tailnum = f.tailnum GROUP BY 1, 2`},
	{"routes", `SELECT f.origin, d.name, count(*) AS flights, sum(f.air_time) AS minutes, max(d.lat) AS latitude
		FROM flights f JOIN airports d ON d.faa = f.dest GROUP BY 1, 2 HAVING count(*) > 100`},
	{"long_delays", `SELECT f.month, f.day, f.flight, f.dep_delay, a.name, p.model, p.year
		FROM flights f JOIN airlines a ON a.carrier = f.carrier LEFT JOIN planes p ON p.tailnum = f.tailnum WHERE f.dep_delay > 180`},
	{"delayed_models", `SELECT name, model, count(*) AS flights, max(dep_delay) AS worst FROM long_delays GROUP BY 1, 2`},
}

var flightCorrections = []string{
	"UPDATE flights SET dep_delay = dep_delay - 30, arr_delay = arr_delay - 30 WHERE month = 7 AND origin = 'JFK'",
	"DELETE FROM flights WHERE dep_time IS NULL OR arr_delay > 600",
	"UPDATE planes SET manufacturer = 'AIRBUS', seats = seats + 1 WHERE manufacturer = 'AIRBUS INDUSTRIE'",
	"DELETE FROM planes WHERE year < 1990 OR year IS NULL",
	"UPDATE airlines SET name = 'American Airlines Inc.' WHERE carrier = 'US'",
	"DELETE FROM airlines WHERE carrier IN ('FL', 'EV')",
	`BEGIN; UPDATE flights SET tailnum = lower(tailnum) WHERE carrier = 'B6' AND month > 3;
		UPDATE planes SET tailnum = lower(tailnum) WHERE tailnum LIKE '%JB'; INSERT INTO airlines VALUES ('EV', 'ExpressJet'); COMMIT`,
	"DELETE FROM flights WHERE month <= 6",
}

// TestFlights loads a year of real flights month by month and then corrects them.
func TestFlights(t *testing.T) {
	dir, err := filepath.Abs(filepath.Join(moduleRoot, "..", "shared", "data", "nycflights13"))
	require.NoError(t, err)
	schema, err := os.ReadFile(filepath.Join(dir, "schema.sql"))
	if os.IsNotExist(err) {
		t.Skip("the nycflights13 data is not in ../shared/data")
	}
	require.NoError(t, err)
	reference := ConnectPostgres(t)
	db, err := OpenDeltaloom(vfs.NewMem(), script.Settings{})
	require.NoError(t, err)
	defer func() { require.NoError(t, db.Close()) }()

	both := func(sql string) {
		for _, side := range []Database{reference, db} {
			_, err := side.Run(sql)
			require.NoError(t, err, sql)
		}
	}
	step := func(sql string) {
		both(sql)
		for _, view := range flightViews {
			want, err := reference.Run("SELECT * FROM " + view[0])
			require.NoError(t, err)
			require.NotEmpty(t, want.Rows)
			got, err := db.Run("SELECT * FROM " + view[0])
			require.NoError(t, err)
			require.Empty(t, Diff(want, got), "%s after %s", view[0], sql)
		}
	}
	load := func(table, name, null string) {
		path, options := filepath.Join(dir, name+".csv.gz"), fmt.Sprintf("WITH (FORMAT csv, HEADER, NULL '%s')", null)
		_, err := db.Run(fmt.Sprintf("COPY %s FROM '%s' %s", table, path, options))
		require.NoError(t, err)
		file, err := os.Open(path)
		require.NoError(t, err)
		defer func() { require.NoError(t, file.Close()) }()
		data, err := gzip.NewReader(file)
		require.NoError(t, err)
		require.NoError(t, reference.CopyFrom(fmt.Sprintf("COPY %s FROM STDIN %s", table, options), data))
	}

	both(string(schema))
	both("CREATE TABLE staged AS SELECT * FROM flights")
	load("staged", "flights", "")
	for _, table := range []string{"airlines", "airports", "planes"} {
		load(table, table, "NA")
	}
	for _, view := range flightViews {
		both(fmt.Sprintf("CREATE DYNAMIC TABLE %s WITH (auto_refresh_mode = 'incremental') AS %s", view[0], view[1]))
	}
	for month := 1; month <= 12; month++ {
		step(fmt.Sprintf("INSERT INTO flights SELECT * FROM staged WHERE month = %d", month))
	}
	count, err := db.Run("SELECT count(*) FROM flights")
	require.NoError(t, err)
	require.Equal(t, []string{"336776"}, count.Rows)
	require.NoError(t, db.Reopen())
	for _, correction := range flightCorrections {
		step(correction)
	}
}
