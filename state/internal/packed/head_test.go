package packed

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/state/internal/wire"
)

func randomStrings(random *rand.Rand) *vector.Vector {
	v := vector.New(vector.Bytea.Type(), 0)
	style, distinct, nulls := random.IntN(4), 1+random.IntN(1<<random.IntN(20)), random.IntN(2) == 0
	for range 1 + random.IntN(600) {
		n := random.IntN(distinct)
		switch {
		case nulls && random.IntN(5) == 0:
			v.AppendNull()
		case style == 0:
			v.AppendText(fmt.Sprintf("order-%08d", n))
		case style == 1:
			v.AppendText(strings.Repeat(fmt.Sprint("é", n), n%70))
		default:
			noise := make([]byte, []int{16, n % 40}[style-2])
			_, _ = rand.NewChaCha8([32]byte{byte(n), byte(n >> 8)}).Read(noise)
			v.AppendBytes(noise)
		}
	}
	return v
}

// readBlocks reads some rows from their blocks, and all from the expanded column.
func readBlocks(head *Head, blocks [][]byte, rows []int32) (some, all *vector.Vector, err error) {
	some = vector.New(head.Type(), len(rows))
	each := func(wanted []int32, visit func([]byte) error) error {
		for _, n := range wanted {
			if err := visit(blocks[n]); err != nil {
				return err
			}
		}
		return nil
	}
	err = head.Scatter(some, vector.Sequence(len(rows)), rows, each)
	if err != nil {
		return nil, nil, err
	}
	column, _, err := head.Expand(int64(len(slices.Concat(blocks...))), each)
	if err != nil {
		return nil, nil, err
	}
	return some, column.Slice(0, column.Len()), nil
}

func TestBlocksGiveWhatWasWritten(t *testing.T) {
	random, forms := rand.New(rand.NewPCG(7, 8)), map[string]bool{}
	compressors := []*Compressor{{BlockBytes: 1}, {BlockBytes: 100}, {BlockBytes: 2000}}
	for range 300 {
		v := randomStrings(random)
		encoded, blocks := compressors[random.IntN(len(compressors))].Encode(v)
		r, rows := wire.NewReader(encoded), vector.Sequence(v.Len())
		column, head := ReadHead(r)
		require.NoError(t, r.Err())
		random.Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
		var some, all *vector.Vector
		if head == nil {
			some, all, forms["whole"] = column.Take(rows), column.Slice(0, v.Len()), true
		} else {
			var err error
			some, all, err = readBlocks(head, blocks, rows)
			require.NoError(t, err)
			forms[fmt.Sprint(head.column.layout, head.table != nil)] = true
		}
		for i, row := range rows {
			require.True(t, vector.Identical(v, i, all, i) && vector.Identical(v, int(row), some, i))
		}
	}
	require.Len(t, forms, 5, "whole, or in blocks with and without a dictionary and compression")
}

func TestEqualValuesOfADictionaryHaveOneWord(t *testing.T) {
	v := vector.New(vector.Text.Type(), 0)
	for i := range 1000 {
		v.AppendText(fmt.Sprint("customer ", i%100))
	}
	encoded, blocks := (&Compressor{BlockBytes: 64}).Encode(v)
	_, head := ReadHead(wire.NewReader(encoded))
	_, all, err := readBlocks(head, blocks, nil)
	require.NoError(t, err)
	require.Equal(t, all.Words[:100], all.Words[900:])
}

func TestACutBlockIsAnError(t *testing.T) {
	random, compressor := rand.New(rand.NewPCG(9, 10)), &Compressor{BlockBytes: 100}
	for range 100 {
		encoded, blocks := compressor.Encode(randomStrings(random))
		cut := wire.NewReader(encoded[:random.IntN(len(encoded))])
		ReadHead(cut)
		require.ErrorIs(t, cut.Err(), wire.ErrCorrupt)
		if len(blocks) == 0 {
			continue
		}
		_, head := ReadHead(wire.NewReader(encoded))
		n := random.IntN(len(blocks))
		blocks[n] = slices.Clip(blocks[n][:random.IntN(len(blocks[n]))])
		func() {
			defer func() {
				if cause := recover(); cause != nil {
					require.Implements(t, (*runtime.Error)(nil), cause)
				}
			}()
			_, _, err := readBlocks(head, blocks, nil)
			require.ErrorIs(t, err, wire.ErrCorrupt)
		}()
	}
}
