package arrowconv

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// damage returns a copy of data in which one buffer is cut short or has a byte changed.
func damage(random *rand.Rand, data arrow.ArrayData) arrow.ArrayData {
	buffers, children := append([]*memory.Buffer{}, data.Buffers()...), append([]arrow.ArrayData{}, data.Children()...)
	if at := random.IntN(len(buffers) + len(children)); at >= len(buffers) {
		children[at-len(buffers)] = damage(random, children[at-len(buffers)])
	} else if buffers[at] != nil && buffers[at].Len() != 0 {
		content := bytes.Clone(buffers[at].Bytes())
		if i := random.IntN(len(content)); random.IntN(4) == 0 {
			content = content[:i:i]
		} else {
			content[i] = byte(random.Uint32())
		}
		buffers[at] = memory.NewBufferBytes(content)
	}
	if data.DataType().ID() == arrow.DICTIONARY {
		return array.NewDataWithDictionary(data.DataType(), data.Len(), buffers, array.UnknownNullCount, 0, data.Dictionary().(*array.Data))
	}
	return array.NewData(data.DataType(), data.Len(), buffers, children, array.UnknownNullCount, 0)
}

// construct returns nil if Arrow itself refuses the data.
func construct(data arrow.ArrayData) arrow.Array {
	defer func() { _ = recover() }()
	return array.MakeFromData(data)
}

func TestDamagedArraysGiveAnErrorOrValidValues(t *testing.T) {
	const words = `["é", null, "", "longer than twelve bytes", "é"]`
	random := rand.New(rand.NewPCG(1, 2))
	for _, c := range []struct {
		from   arrow.DataType
		values string
		to     vector.Type
	}{
		{binary.String, words, text}, {binary.LargeString, words, text}, {binary.StringView, words, text}, {dictionary, words, text},
		{arrow.RunEndEncodedOf(primitive.Int32, binary.String), words, text},
		{arrow.ListOf(binary.String), `[["é", null], null, [], ["b"]]`, vector.ArrayOf(vector.Text)},
		{&arrow.Decimal128Type{Precision: 6, Scale: 2}, `["1.25", null]`, money},
		{fixed.Timestamp_us, `[1, null, 2]`, vector.TimestampTZ.Type()},
		{fixed.Date32, `[1, null, 2]`, vector.Date.Type()},
	} {
		whole, refused := fromJSON(t, c.from, c.values), 0
		for range 500 {
			damaged := construct(damage(random, whole.Data()))
			if damaged == nil {
				continue
			}
			got, err := importOne(damaged, c.to)
			if err != nil {
				require.Equal(t, "22", sqlerr.CodeOf(err)[:2], "%s: %v", c.from, err)
				refused++
				continue
			}
			require.Equal(t, whole.Len(), got.Len())
			for i, value := range spell(t, got) {
				if !got.IsNull(i) {
					require.NoError(t, sqltype.Parse(vector.New(c.to, 0), value, nil), c.from)
				}
			}
		}
		assert.Positive(t, refused, c.from)
	}
}

func TestImportRangeCountsRowsFromTheBatchsStart(t *testing.T) {
	batch, names, types := record([]string{"c"}, fromJSON(t, primitive.Int64, `[1, 2, 3, 32768]`)), []string{"c"}, []vector.Type{vector.Int2.Type()}
	cols, err := ImportRange(batch, 1, 3, names, types, nil)
	require.NoError(t, err)
	assert.Equal(t, []int64{2, 3}, cols[0].Words)
	_, err = ImportRange(batch, 2, 4, names, types, nil)
	assert.ErrorContains(t, err, "row index 3")
}
