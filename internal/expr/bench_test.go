package expr_test

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
)

// sampleBatch has the columns a bigint, b numeric(12,2), c double precision, d text, e timestamptz and f date.
func sampleBatch(rows int) *vector.Batch {
	random := rand.New(rand.NewPCG(1, 2))
	batch := vector.EmptyBatch([]vector.Type{
		vector.Int8.Type(), {Kind: vector.Numeric, Precision: 12, Scale: 2}, vector.Float8.Type(),
		vector.Text.Type(), vector.TimestampTZ.Type(), vector.Date.Type(),
	})
	for batch.Len = 0; batch.Len < rows; batch.Len++ {
		batch.Cols[0].AppendWord(random.Int64N(1_000_000))
		batch.Cols[1].AppendDecimal(decimal.Decimal{Small: 1 + random.Int64N(100_000), Scale: 2})
		batch.Cols[2].AppendFloat(random.Float64())
		batch.Cols[3].AppendText("customer " + strconv.Itoa(random.IntN(1000)))
		batch.Cols[4].AppendWord(1.7e15 + random.Int64N(1e13))
		batch.Cols[5].AppendWord(19000 + random.Int64N(1000))
	}
	return batch
}

func BenchmarkExpressions(b *testing.B) {
	batch := sampleBatch(vector.BatchSize)
	for _, sql := range []string{
		"a + 1", "a * a", "a % 1000", "c * 2", "b * (1 - b)", "b * b * b * b", "b / 3", "b::float8", "a::numeric(12,2)", "(a / 100.0)::numeric(12,2)",
		"a < 500000", "a > 1000 and a < 500000 and b < 24", "c < 0.5", "d = 'customer 123'", "d like '%er 12%'", "a in (1, 5, 9)",
		"a < 10 or a > 500000", "case when a < 500000 then b else 0 end", "coalesce(nullif(a % 2, 0), 7)", "'k' || a", "substring(d, 1, 2)",
		"date_trunc('day', e)", "extract(year from f)", "e::date", "to_char(e, 'HH24:MI')", "e + interval '1 hour'", "ln(c)",
		"lower(d)", "d ilike '%ER 12%'", `d ~ '[0-9]{3}$'`, `substring(d from '(\d+)$')`, `regexp_replace(d, '(\w+) (\d+)', '\2 \1')`,
	} {
		b.Run(sql, func(b *testing.B) {
			e := expr.Fold(binder{columns: batch.Types()}.mustParse(b, sql), nil)
			compiled, err := expr.Compile(e, nil)
			for err == nil && b.Loop() {
				if e.Type.Kind == vector.Bool {
					_, err = compiled.Select(nil, batch)
				} else {
					_, err = compiled.Eval(nil, batch)
				}
			}
			require.NoError(b, err)
			b.ReportMetric(float64(b.Elapsed())/float64(b.N*batch.Len), "ns/row")
		})
	}
}

func BenchmarkTextForms(b *testing.B) {
	for _, column := range sampleBatch(vector.BatchSize).Cols {
		texts := make([]string, column.Len())
		for i := range texts {
			texts[i] = string(expr.AppendText(nil, column, i, nil))
		}
		b.Run("write "+column.Type.String(), func(b *testing.B) {
			for buffer := []byte(nil); b.Loop(); {
				for i := range texts {
					buffer = expr.AppendText(buffer[:0], column, i, nil)
				}
			}
		})
		b.Run("read "+column.Type.String(), func(b *testing.B) {
			for b.Loop() {
				out := vector.WithCapacity(column.Type, len(texts))
				for _, text := range texts {
					if err := expr.ParseAppend(out, text, nil); err != nil {
						b.Fatal(err)
					}
				}
			}
		})
	}
}
