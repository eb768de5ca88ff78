package arrowconv

import (
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

var (
	primitive  = arrow.PrimitiveTypes
	binary     = arrow.BinaryTypes
	fixed      = arrow.FixedWidthTypes
	dictionary = &arrow.DictionaryType{IndexType: primitive.Int8, ValueType: binary.String}
	text       = vector.Text.Type()
	money      = vector.Type{Kind: vector.Numeric, Precision: 6, Scale: 2}
	plusTwo    = time.FixedZone("", 2*60*60)
)

func fromJSON(t *testing.T, of arrow.DataType, values string) arrow.Array {
	t.Helper()
	a, _, err := array.FromJSON(memory.DefaultAllocator, of, strings.NewReader(values))
	require.NoError(t, err)
	return a
}

func record(names []string, columns ...arrow.Array) arrow.RecordBatch {
	fields := make([]arrow.Field, len(names))
	for i, name := range names {
		fields[i] = arrow.Field{Name: name, Type: columns[i].DataType(), Nullable: true}
	}
	return array.NewRecordBatch(arrow.NewSchema(fields, nil), columns, -1)
}

func importOne(source arrow.Array, to vector.Type) (*vector.Vector, error) {
	cols, err := Import(record([]string{"c"}, source), []string{"c"}, []vector.Type{to}, plusTwo)
	if err != nil {
		return nil, err
	}
	return cols[0], nil
}

func spell(t *testing.T, v *vector.Vector) []string {
	t.Helper()
	values := []string{}
	for i := range v.Len() {
		if v.IsNull(i) {
			require.Zero(t, v.Words[i])
			values = append(values, "NULL")
		} else {
			values = append(values, string(sqltype.AppendText(nil, v, i, nil)))
		}
	}
	return values
}

func TestImportConvertsEverySlice(t *testing.T) {
	const words = `["é", null, "", "longer than twelve bytes", "é"]`
	const wantWords = "é|NULL||longer than twelve bytes|é"
	for _, c := range []struct {
		from   arrow.DataType
		values string
		to     vector.Type
		want   string
	}{
		{fixed.Boolean, `[true, null, false]`, vector.Bool.Type(), "t|NULL|f"},
		{primitive.Int8, `[-128, null]`, vector.Int8.Type(), "-128|NULL"},
		{primitive.Int32, `[1, null, -7]`, vector.Int8.Type(), "1|NULL|-7"},
		{primitive.Int64, `[32767, null, -32768]`, vector.Int2.Type(), "32767|NULL|-32768"},
		{primitive.Int64, `[5, null]`, money, "5.00|NULL"},
		{primitive.Uint64, `[18446744073709551615]`, vector.Numeric.Type(), "18446744073709551615"},
		{primitive.Float32, `[1.5, null]`, vector.Float8.Type(), "1.5|NULL"},
		{primitive.Float64, `[0.1, null]`, vector.Float4.Type(), "0.1|NULL"},
		{&arrow.Decimal128Type{Precision: 38, Scale: 3}, `["-1.005", null, "2"]`, money, "-1.01|NULL|2.00"},
		{&arrow.Decimal128Type{Precision: 38, Scale: 2}, `["-9999.99", null, "0"]`, money, "-9999.99|NULL|0.00"},
		{&arrow.Decimal128Type{Precision: 38, Scale: 2}, `["1.5", "900000000000000.01"]`, vector.Numeric.Type(), "1.50|900000000000000.01"},
		{
			&arrow.FixedSizeBinaryType{ByteWidth: 16}, `["AAECAwQFBgcICQoLDA0ODw==", null, "/////////////////////w=="]`, vector.UUID.Type(),
			"00010203-0405-0607-0809-0a0b0c0d0e0f|NULL|ffffffff-ffff-ffff-ffff-ffffffffffff",
		},
		{&arrow.Decimal256Type{Precision: 50, Scale: 1}, `["-123456789012345678901234567890.5"]`, vector.Numeric.Type(), "-123456789012345678901234567890.5"},
		{binary.String, words, text, wantWords},
		{binary.LargeString, words, text, wantWords},
		{binary.StringView, words, text, wantWords},
		{dictionary, words, text, wantWords},
		{binary.String, `["éé", "a"]`, vector.Type{Kind: vector.Varchar, Precision: 2}, "éé|a"},
		{&arrow.DictionaryType{IndexType: primitive.Uint32, ValueType: binary.String}, words, text, wantWords},
		{arrow.RunEndEncodedOf(primitive.Int32, binary.String), `["a", "a", null, null, "b"]`, text, "a|a|NULL|NULL|b"},
		{binary.BinaryView, `["YQ==", null]`, vector.Bytea.Type(), `\x61|NULL`},
		{&arrow.TimestampType{Unit: arrow.Millisecond, TimeZone: "Asia/Tokyo"}, `[1500]`, vector.TimestampTZ.Type(), "1970-01-01 00:00:01.5+00"},
		{&arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: "-08:00"}, `[7]`, vector.TimestampTZ.Type(), "1970-01-01 00:00:00.000007+00"},
		{arrow.LargeListOf(binary.String), `[["a"], null, []]`, vector.ArrayOf(vector.Text), "{a}|NULL|{}"},
		{arrow.Null, `[null, null]`, text, "NULL|NULL"},
		{fixed.Date64, `["1969-12-31", null]`, vector.Date.Type(), "1969-12-31|NULL"},
		{fixed.Timestamp_s, `[1, null]`, vector.TimestampTZ.Type(), "1970-01-01 00:00:01+00|NULL"},
		{fixed.Timestamp_ns, `[-1]`, vector.TimestampTZ.Type(), "1969-12-31 23:59:59.999999+00"},
		{fixed.Timestamp_ms, `[1]`, vector.Timestamp.Type(), "1970-01-01 02:00:00.001"},
		{&arrow.TimestampType{Unit: arrow.Microsecond}, `[0]`, vector.TimestampTZ.Type(), "1969-12-31 22:00:00+00"},
		{fixed.Duration_s, `[90]`, vector.Interval.Type(), "00:01:30"},
		{arrow.ListOf(primitive.Int32), `[[1, null], null, [], [3]]`, vector.ArrayOf(vector.Int8), "{1,NULL}|NULL|{}|{3}"},
	} {
		t.Run(c.from.String()+" to "+c.to.String(), func(t *testing.T) {
			whole, want := fromJSON(t, c.from, c.values), strings.Split(c.want, "|")
			for from := range len(want) + 1 {
				for to := from; to <= len(want); to++ {
					got, err := importOne(array.NewSlice(whole, int64(from), int64(to)), c.to)
					require.NoError(t, err)
					assert.Equal(t, c.to, got.Type)
					assert.Equal(t, want[from:to], spell(t, got))
				}
			}
		})
	}
}

func TestImportNamesColumnAndRow(t *testing.T) {
	rawStrings := func(data string, offsets ...int32) arrow.Array {
		buffers := []*memory.Buffer{nil, memory.NewBufferBytes(arrow.GetBytes(offsets)), memory.NewBufferBytes([]byte(data))}
		return array.MakeFromData(array.NewData(binary.String, len(offsets)-1, buffers, nil, 0, 0))
	}
	badIndex := array.NewDictionaryArray(dictionary, fromJSON(t, primitive.Int8, `[0, 5]`), fromJSON(t, binary.String, `["a"]`))
	for _, c := range []struct {
		source        arrow.Array
		to            vector.Type
		code, message string
	}{
		{fromJSON(t, primitive.Int64, `[1, 32768]`), vector.Int2.Type(), sqlerr.NumericOutOfRange, "row index 1"},
		{fromJSON(t, primitive.Uint64, `[9223372036854775808]`), vector.Int8.Type(), sqlerr.NumericOutOfRange, "row index 0"},
		{fromJSON(t, primitive.Float64, `[1e300]`), vector.Float4.Type(), sqlerr.NumericOutOfRange, "row index 0"},
		{fromJSON(t, primitive.Int32, `[1, 10000]`), money, sqlerr.NumericOutOfRange, "row index 1"},
		{fromJSON(t, &arrow.Decimal128Type{Precision: 38, Scale: 2}, `["1", "-10000"]`), money, sqlerr.NumericOutOfRange, "row index 1"},
		{fromJSON(t, fixed.Timestamp_s, `[9000000000000000]`), vector.TimestampTZ.Type(), sqlerr.DatetimeOverflow, "row index 0"},
		{fromJSON(t, primitive.Float64, `[1]`), vector.Int8.Type(), sqlerr.DatatypeMismatch, "bigint cannot take Arrow type float64"},
		{fromJSON(t, binary.String, `[]`), vector.Int8.Type(), sqlerr.DatatypeMismatch, "utf8"},
		{fromJSON(t, binary.String, `["abc"]`), vector.Type{Kind: vector.Varchar, Precision: 2}, sqlerr.StringTooLong, "row index 0"},
		{rawStrings("a\xff", 0, 1, 2), text, sqlerr.InvalidEncoding, "row index 1"},
		{rawStrings("a\x00", 0, 1, 2), text, sqlerr.InvalidEncoding, "row index 1"},
		{rawStrings("é", 0, 1, 2), text, sqlerr.InvalidEncoding, "row index 0"},
		{rawStrings("ab", 0, 9, 2), text, sqlerr.DataException, "malformed"},
		{badIndex, text, sqlerr.DataException, "row index 1: index 5"},
	} {
		_, err := importOne(c.source, c.to)
		assert.Equal(t, c.code, sqlerr.CodeOf(err), "%v", err)
		assert.ErrorContains(t, err, `column "c"`)
		assert.ErrorContains(t, err, c.message)
	}
}

func TestImportMatchesByName(t *testing.T) {
	one, two := fromJSON(t, primitive.Int64, `[1]`), fromJSON(t, primitive.Int64, `[2, 3]`)
	names, bigint := []string{"price", "note", "id"}, vector.Int8.Type()
	types := []vector.Type{bigint, text, bigint}

	cols, err := Import(record([]string{"ID", "price"}, one, two), names, types, nil)
	require.NoError(t, err)
	assert.Equal(t, []*vector.Vector{vector.FromWords(bigint, 2), nil, vector.FromWords(bigint, 1)}, cols)

	_, err = Import(record([]string{"prise"}, one), names, types, nil)
	assert.ErrorContains(t, err, `did you mean "price"`)
	_, err = Import(record([]string{"id", "id"}, one, one), names, types, nil)
	assert.Equal(t, sqlerr.DuplicateColumn, sqlerr.CodeOf(err))
	_, err = Import(nil, names, types, nil)
	assert.ErrorContains(t, err, "nil")
	released := record([]string{"id"}, one)
	released.Release()
	_, err = Import(released, names, types, nil)
	assert.ErrorContains(t, err, "released")
}

func TestImportCopies(t *testing.T) {
	for to, source := range map[vector.Type]arrow.Array{
		vector.Int8.Type():   fromJSON(t, primitive.Int64, `[7]`),
		vector.Float8.Type(): fromJSON(t, primitive.Float64, `[7]`),
		text:                 fromJSON(t, binary.String, `["7"]`),
	} {
		got, err := importOne(source, to)
		require.NoError(t, err)
		for _, buffer := range source.Data().Buffers()[1:] {
			clear(buffer.Bytes())
		}
		assert.Equal(t, []string{"7"}, spell(t, got))
	}
}

func TestExportAndImportAgain(t *testing.T) {
	for _, c := range []struct {
		of           vector.Type
		value, arrow string
	}{
		{vector.Bool.Type(), "t", "true"},
		{vector.Int2.Type(), "-2", "-2"},
		{vector.Int4.Type(), "-4", "-4"},
		{vector.Int8.Type(), "-8", "-8"},
		{vector.Float4.Type(), "1.5", "1.5"},
		{vector.Float8.Type(), "0.1", "0.1"},
		{money, "-12.34", "-12.34"},
		{vector.Type{Kind: vector.Numeric, Precision: 38}, "-123456789012345678901234567890", "-123456789012345678901234567890"},
		{vector.Type{Kind: vector.Numeric, Precision: 39}, "-123456789012345678901234567890123456789", "-123456789012345678901234567890123456789"},
		{vector.Numeric.Type(), "1.250", "1.250"},
		{text, "é", "é"},
		{vector.Bytea.Type(), `\x00ff`, "AP8="},
		{vector.Date.Type(), "2024-02-29", "2024-02-29"},
		{vector.Timestamp.Type(), "2024-02-29 01:02:03", "2024-02-29T01:02:03"},
		{vector.TimestampTZ.Type(), "2024-02-29 01:02:03+00", "2024-02-29T01:02:03Z"},
		{vector.Interval.Type(), "1 mon 2 days 00:00:03", `{"months":1,"days":2,"nanoseconds":3000000000}`},
		{vector.UUID.Type(), "00000000-0000-0000-0000-000000000001", "AAAAAAAAAAAAAAAAAAAAAQ=="},
		{vector.JSONB.Type(), `{"a": 1}`, `{"a": 1}`},
		{vector.ArrayOf(vector.Text), "{a,NULL}", `["a",null]`},
	} {
		t.Run(c.of.String(), func(t *testing.T) {
			v := vector.NewNulls(c.of, 1)
			require.NoError(t, sqltype.Parse(v, c.value, nil))
			schema := Schema([]string{"c"}, []vector.Type{c.of})
			rec, err := Export(schema, vector.NewBatch(v))
			require.NoError(t, err)
			require.NoError(t, array.ValidateFull(rec.Column(0)))
			assert.Contains(t, rec.Column(0).ValueStr(1), c.arrow)
			back, err := importOne(rec.Column(0), c.of)
			require.NoError(t, err)
			assert.Equal(t, []string{"NULL", c.value}, spell(t, back))

			empty, err := Export(schema, vector.EmptyBatch([]vector.Type{c.of}))
			require.NoError(t, err)
			assert.Zero(t, empty.NumRows())
		})
	}
}
