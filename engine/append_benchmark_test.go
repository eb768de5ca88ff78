package engine_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

// BenchmarkAppendStructs appends the same 100,000 rows as structs and as a ready-made Arrow batch, in turns.
func BenchmarkAppendStructs(b *testing.B) {
	type numbers struct{ ID, Key, Value int64 }
	type event struct {
		ID       int64
		Customer string
		At       time.Time
		Seconds  float64
		Retries  *int32
	}
	type payment struct {
		ID     int64
		Amount string
	}
	compareAppends(b, "integers", "id bigint, key bigint, value bigint", func(i int) numbers {
		return numbers{int64(i), int64(i * 7919 % 100000), int64(i % 1000)}
	})
	compareAppends(b, "mixed", "id bigint, customer text, at timestamptz, seconds float8, retries int", func(i int) event {
		e := event{int64(i), fmt.Sprint("customer ", i*7919%5000), time.Unix(1700000000+int64(i), 0), float64(i) / 7, nil}
		if i%3 == 0 {
			e.Retries = new(int32(i % 5))
		}
		return e
	})
	compareAppends(b, "decimals", "id bigint, amount numeric(12,2)", func(i int) payment {
		return payment{int64(i), fmt.Sprintf("%d.%02d", i*7919%5000, i%100)}
	})
}

func compareAppends[T any](b *testing.B, name, columns string, row func(i int) T) {
	rows := make([]T, 100000)
	for i := range rows {
		rows[i] = row(i)
	}
	for _, place := range []string{"disk", "memory"} {
		b.Run(name+"/"+place, func(b *testing.B) {
			dir := engine.Memory
			if place == "disk" {
				dir = b.TempDir()
			}
			db, ctx := openAt(b, dir), b.Context()
			exec(b, db, fmt.Sprintf("CREATE TABLE from_structs (%s); CREATE TABLE from_arrow (%[1]s)", columns))
			require.NoError(b, second(engine.Append(ctx, db, "from_structs", rows)))
			batch := wholeTable(b, db, "from_structs")
			var structs, batches time.Duration
			for b.Loop() {
				start := time.Now()
				require.NoError(b, second(engine.Append(ctx, db, "from_structs", rows)))
				middle := time.Now()
				require.NoError(b, second(db.Append(ctx, "from_arrow", batch)))
				structs, batches = structs+middle.Sub(start), batches+time.Since(middle)
			}
			b.ReportMetric(float64(structs)/float64(b.N*len(rows)), "structs-ns/row")
			b.ReportMetric(float64(batches)/float64(b.N*len(rows)), "arrow-ns/row")
			b.ReportMetric(float64(structs)/float64(batches), "structs/arrow")
		})
	}
}

// wholeTable returns a table's rows as one batch.
func wholeTable(b *testing.B, db *engine.DB, table string) arrow.RecordBatch {
	rows, err := db.Query(b.Context(), "TABLE "+table)
	require.NoError(b, err)
	stream := rows.Stream()
	defer stream.Release()
	parts := make([][]arrow.Array, stream.Schema().NumFields())
	for stream.Next() {
		for i, column := range stream.RecordBatch().Columns() {
			column.Retain()
			parts[i] = append(parts[i], column)
		}
	}
	require.NoError(b, stream.Err())
	columns := make([]arrow.Array, len(parts))
	for i := range parts {
		columns[i], err = array.Concatenate(parts[i], memory.DefaultAllocator)
		require.NoError(b, err)
	}
	return array.NewRecordBatch(stream.Schema(), columns, -1)
}
