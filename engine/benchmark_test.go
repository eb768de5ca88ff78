package engine_test

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

// These run in memory, to show what the engine adds to storage's fsync.

const benchmarkGroups = 100000

func openForBenchmark(b *testing.B) (db *engine.DB, lookUp func(key int)) {
	db = open(b, `CREATE TABLE t (k bigint, v bigint) WITH (append_only);
		INSERT INTO t SELECT i % 100000, i FROM generate_series(1, 300000) i;
		CREATE MATERIALIZED VIEW d AS SELECT k, count(*), sum(v), min(v) FROM t GROUP BY k`)
	stmt, err := db.Prepare(b.Context(), "SELECT count FROM d WHERE k = $1")
	require.NoError(b, err)
	b.ReportAllocs()
	var count int64
	ctx := b.Context()
	return db, func(key int) {
		if err := stmt.QueryRow(ctx, key%benchmarkGroups).Scan(&count); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkPreparedLookUp(b *testing.B) {
	_, lookUp := openForBenchmark(b)
	for i := 0; b.Loop(); i++ {
		lookUp(i * 7919)
	}
}

// Each text is new, so it is parsed, planned and compiled.
func BenchmarkAdHocLookUp(b *testing.B) {
	db, _ := openForBenchmark(b)
	var count int64
	for i := 0; b.Loop(); i++ {
		sql := fmt.Sprint("SELECT count FROM d WHERE k = ", i*7919%benchmarkGroups)
		if err := db.QueryRow(b.Context(), sql).Scan(&count); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkAppendOneRowAndRead(b *testing.B) {
	db, lookUp := openForBenchmark(b)
	row := record("k v", []int64{7}, []int64{1})
	for b.Loop() {
		require.NoError(b, second(db.Append(b.Context(), "t", row)))
		lookUp(7)
	}
}

func BenchmarkInsertOneRowAndRead(b *testing.B) {
	db, lookUp := openForBenchmark(b)
	for i := 0; b.Loop(); i++ {
		require.NoError(b, second(db.Exec(b.Context(), "INSERT INTO t VALUES ($1, 1)", i*7919%benchmarkGroups)))
		lookUp(i * 7919)
	}
}
