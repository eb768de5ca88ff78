package engine_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/csv"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

func TestArrowStreamsOutAndIn(t *testing.T) {
	db := open(t, `CREATE TABLE a AS SELECT i, i::text AS s, to_timestamp(i) AS at, (i / 4.0)::numeric(9,2) AS d FROM generate_series(1, 20000) i;
		CREATE TABLE b (d numeric(9,2), at timestamptz, s text, i int)`)
	rows, err := db.Query(t.Context(), "TABLE a")
	require.NoError(t, err)
	out := rows.Stream()
	defer out.Release()
	var file bytes.Buffer
	writer := ipc.NewWriter(&file, ipc.WithSchema(out.Schema()))
	for out.Next() {
		require.NoError(t, writer.Write(out.RecordBatch()))
	}
	require.NoError(t, out.Err())
	require.NoError(t, writer.Close())

	load := func(content []byte) (engine.Result, error) {
		in, err := ipc.NewReader(bytes.NewReader(content))
		require.NoError(t, err)
		defer in.Release()
		return db.AppendStream(t.Context(), "b", in)
	}
	requireCode(t, "22000", second(load(file.Bytes()[:file.Len()-100])))
	result, err := load(file.Bytes())
	require.NoError(t, err)
	assert.EqualValues(t, 20000, result.RowsAffected)
	assert.Equal(t, "20000|20000", query(t, db, "SELECT count(*), count(a.i) FROM b LEFT JOIN a USING (i, s, at, d)"))
}

func TestAFailingStreamInsertsNothing(t *testing.T) {
	db := open(t, "CREATE TABLE t (v smallint)")
	good, bad := record("v", []int64{1}), record("v", []int64{1, 1 << 20})
	batches, err := array.NewRecordReader(good.Schema(), []arrow.RecordBatch{good, bad})
	require.NoError(t, err)
	assert.Contains(t, requireCode(t, "22003", second(db.AppendStream(t.Context(), "t", batches))).Message, `batch index 1: column "v", row index 1`)
	requireCode(t, "22000", second(db.AppendStream(t.Context(), "t", csv.NewReader(strings.NewReader("1\nx\n3\n"), good.Schema()))))
	requireCode(t, "22004", second(db.AppendStream(t.Context(), "t", nil)))

	rows, err := db.Query(t.Context(), "SELECT 1 / (140000 - i) AS v FROM generate_series(1, 140000) i")
	require.NoError(t, err)
	assert.ErrorContains(t, second(db.AppendStream(t.Context(), "t", rows.Stream())), "division by zero")
	assert.Equal(t, "0", query(t, db, "SELECT count(*) FROM t"))
}

func TestAVeryLargeBatchIsAppendedInPieces(t *testing.T) {
	db := open(t, "CREATE TABLE t (v bigint CHECK (v >= 0))")
	values := make([]int64, 1<<20+2)
	values[0], values[1<<20+1] = 1, 2
	require.NoError(t, second(db.Append(t.Context(), "t", record("v", values))))
	assert.Equal(t, "1048578|3", query(t, db, "SELECT count(*), sum(v) FROM t"))
	values[1<<20+1] = -1
	assert.ErrorContains(t, second(db.Append(t.Context(), "t", record("v", values))), "row 1048577 ")
}
