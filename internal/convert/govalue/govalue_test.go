package govalue

import (
	"database/sql"
	"encoding/json"
	"math"
	"math/big"
	"reflect"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

type (
	userID uint16
	label  string
	point  struct{ X int }
)

var lateEvening = time.Date(2024, 2, 29, 23, 30, 0, 1999, time.FixedZone("", -5*60*60))

func TestFromGo(t *testing.T) {
	for _, c := range []struct {
		value any
		to    vector.Kind
		want  string
	}{
		{nil, vector.Int4, "NULL"},
		{(*int)(nil), vector.Int4, "NULL"},
		{(*sql.NullInt64)(nil), vector.Int4, "NULL"},
		{[]byte(nil), vector.Bytea, "NULL"},
		{sql.NullString{}, vector.Text, "NULL"},
		{sql.Null[int64]{V: 3, Valid: true}, vector.Int2, "3"},
		{new(userID(7)), vector.Int8, "7"},
		{uint64(math.MaxUint64), vector.Numeric, "18446744073709551615"},
		{new(big.Int).Lsh(big.NewInt(1), 160), vector.Numeric, "1461501637330902918203684832716283019655932542976"},
		{7, vector.Text, "7"},
		{7.0, vector.Int4, "7"},
		{0.1, vector.Numeric, "0.1"},
		{float32(0.1), vector.Numeric, "0.1"},
		{true, vector.Bool, "t"},
		{label("12.50"), vector.Numeric, "12.50"},
		{[]byte{0, 255}, vector.Bytea, `\x00ff`},
		{[16]byte{15: 1}, vector.UUID, "00000000-0000-0000-0000-000000000001"},
		{json.RawMessage(`{"a":1}`), vector.JSONB, `{"a": 1}`},
		{point{1}, vector.JSONB, `{"X": 1}`},
		{lateEvening, vector.Date, "2024-02-29"},
		{lateEvening, vector.Timestamp, "2024-02-29 23:30:00.000001"},
		{lateEvening, vector.TimestampTZ, "2024-03-01 04:30:00.000001+00"},
		{90 * time.Second, vector.Interval, "00:01:30"},
		{[]*int{new(1), nil}, vector.Array, "{1,NULL}"},
	} {
		to := c.to.Type()
		if c.to == vector.Array {
			to = vector.ArrayOf(vector.Int4)
		}
		v, err := FromGo(c.value, to, nil)
		require.NoError(t, err, "%#v", c.value)
		require.Equal(t, 1, v.Len())
		got := string(sqltype.AppendText(nil, v, 0, nil))
		if v.IsNull(0) {
			got = "NULL"
		}
		assert.Equal(t, c.want, got, "%#v", c.value)
	}
}

func TestFromGoRefuses(t *testing.T) {
	var cycle any
	cycle = &cycle
	for _, c := range []struct {
		value any
		to    vector.Kind
		code  string
	}{
		{1 << 15, vector.Int2, sqlerr.NumericOutOfRange},
		{uint64(1 << 63), vector.Int8, sqlerr.NumericOutOfRange},
		{1e300, vector.Float4, sqlerr.NumericOutOfRange},
		{1.5, vector.Int8, sqlerr.InvalidTextRepresentation},
		{"\xff", vector.Text, sqlerr.InvalidEncoding},
		{1, vector.Date, sqlerr.DatatypeMismatch},
		{true, vector.Int4, sqlerr.DatatypeMismatch},
		{lateEvening, vector.Int8, sqlerr.DatatypeMismatch},
		{time.Unix(1<<60, 0), vector.TimestampTZ, sqlerr.DatetimeOverflow},
		{make(chan int), vector.Text, sqlerr.DatatypeMismatch},
		{cycle, vector.Text, sqlerr.DatatypeMismatch},
	} {
		_, err := FromGo(c.value, c.to.Type(), nil)
		assert.Equal(t, c.code, sqlerr.CodeOf(err), "%T to %s: %v", c.value, c.to.Type(), err)
	}
}

func parsed(t *testing.T, kind vector.Kind, text string) *vector.Vector {
	t.Helper()
	v := vector.New(kind.Type(), 0)
	if kind == vector.Array {
		v.Type = vector.ArrayOf(vector.Int4)
	}
	if text == "NULL" {
		v.AppendNull()
	} else {
		require.NoError(t, sqltype.Parse(v, text, nil))
	}
	return v
}

func TestScan(t *testing.T) {
	for _, c := range []struct {
		from vector.Kind
		text string
		want any
	}{
		{vector.Int4, "7", 7},
		{vector.Int4, "7", userID(7)},
		{vector.Int4, "7", 7.0},
		{vector.Int4, "7", "7"},
		{vector.Int4, "7", new(int8(7))},
		{vector.Int4, "7", sql.NullInt64{Int64: 7, Valid: true}},
		{vector.Int4, "NULL", (*int)(nil)},
		{vector.Int4, "NULL", sql.NullInt64{}},
		{vector.Numeric, "7.00", int64(7)},
		{vector.Numeric, "7.50", 7.5},
		{vector.Numeric, "1461501637330902918203684832716283019655932542976", new(big.Int).Lsh(big.NewInt(1), 160)},
		{vector.Numeric, "7.50", "7.50"},
		{vector.Bool, "t", true},
		{vector.Text, "a", label("a")},
		{vector.Bytea, `\x00`, []byte{0}},
		{vector.Bytea, "", []byte{}},
		{vector.Date, "1969-12-31", time.Date(1969, 12, 31, 0, 0, 0, 0, time.UTC)},
		{vector.Timestamp, "2024-01-02 03:04", new(time.Date(2024, 1, 2, 3, 4, 0, 0, time.UTC))},
		{vector.Interval, "1 day 1 second", 24*time.Hour + time.Second},
		{vector.UUID, "00000000-0000-0000-0000-000000000001", [16]byte{15: 1}},
		{vector.JSONB, `{"X": 2}`, point{2}},
		{vector.Array, "{1,NULL}", []*int{new(1), nil}},
		{vector.Array, "{1,NULL}", []any{int64(1), nil}},
	} {
		dest := reflect.New(reflect.TypeOf(c.want))
		require.NoError(t, Scan(dest.Interface(), parsed(t, c.from, c.text), 0, nil), "%s into %T", c.text, c.want)
		assert.Equal(t, c.want, dest.Elem().Interface())
	}
}

func TestScanRefuses(t *testing.T) {
	for _, c := range []struct {
		from    vector.Kind
		text    string
		dest    any
		message string
	}{
		{vector.Int4, "NULL", new(int), "use *int or sql.Null[int]"},
		{vector.Int4, "1", 1, "must be a pointer"},
		{vector.Int4, "1", nil, "must be a pointer"},
		{vector.Int4, "1", (*int64)(nil), "must be a pointer"},
		{vector.Int8, "3000000000", new(int32), "cannot hold"},
		{vector.Int4, "-1", new(uint), "cannot hold"},
		{vector.Numeric, "1.5", new(int), "cannot hold"},
		{vector.Date, "2024-01-01", new(int), "cannot scan date into int"},
		{vector.Interval, "1 month", new(time.Duration), "time.Duration"},
	} {
		assert.ErrorContains(t, Scan(c.dest, parsed(t, c.from, c.text), 0, nil), c.message)
	}
}

func TestToGoCopiesAndUsesTheZone(t *testing.T) {
	v := parsed(t, vector.Bytea, `\x07`)
	ToGo(v, 0, nil).([]byte)[0] = 0
	assert.Equal(t, []byte{7}, v.Bytes(0))

	instant := ToGo(parsed(t, vector.TimestampTZ, "2024-03-01 04:30+00"), 0, lateEvening.Location())
	assert.Equal(t, "2024-02-29T23:30:00-05:00", instant.(time.Time).Format(time.RFC3339))
}
