package keys_test

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// ascending returns, for several types, values in strictly increasing order that end with NULL.
func ascending(t *testing.T) []*vector.Vector {
	ints := vector.FromWords(vector.Int8.Type(), math.MinInt64, -1, 0, 1, 255, math.MaxInt64-1, math.MaxInt64)
	floats := vector.New(vector.Float8.Type(), 0)
	for _, f := range []float64{math.Inf(-1), -1.5, -5e-324, 0, 5e-324, 2, math.Inf(1), math.NaN()} {
		floats.AppendFloat(f)
	}
	texts := vector.New(vector.Bytea.Type(), 0)
	for _, s := range []string{"", "\x00", "\x00\x00", "\x01", "a", "a\x00", "abcdefg", "abcdefgh", "abcdefghi", "abcdefghijklmnopq", "\xff", "\xff\xff\xff\xff\xff\xff\xff\xff\xff"} {
		texts.AppendText(s)
	}
	numerics := vector.New(vector.Numeric.Type(), 0)
	for _, s := range []string{"-1e30", "-10", "-1.01", "-1", "-0.001", "0", "0.001", "1", "1.001", "1.1", "10", "123456789012345678901234567890"} {
		d, err := decimal.Parse(s)
		require.NoError(t, err)
		numerics.AppendDecimal(d)
	}
	intervals := vector.New(vector.Interval.Type(), 0)
	for _, v := range []vector.IntervalValue{{Days: -1}, {Micros: -1}, {}, {Days: 29}, {Months: 1}, {Days: 30, Micros: 1}} {
		intervals.AppendInterval(v)
	}
	all := []*vector.Vector{ints, floats, texts, numerics, intervals}
	for _, v := range all {
		v.AppendNull()
	}
	return all
}

func TestKeysSortAsTheirRows(t *testing.T) {
	random, domains := rand.New(rand.NewPCG(1, 2)), ascending(t)
	for range 300 {
		n := random.IntN(700)
		var parts []keys.Column
		ranks := make([][]int, n)
		for range 1 + random.IntN(3) {
			domain := domains[random.IntN(len(domains))]
			part := keys.Column{Descending: random.IntN(3) == 0, NullsFirst: random.IntN(3) == 0}
			picks := make([]int32, n)
			for i := range picks {
				rank := random.IntN(domain.Len())
				switch picks[i] = int32(rank); {
				case domain.IsNull(rank) && part.NullsFirst:
					rank = -100
				case !domain.IsNull(rank) && part.Descending:
					rank = -rank
				}
				ranks[i] = append(ranks[i], rank)
			}
			part.Values = domain.Take(picks)
			parts = append(parts, part)
		}
		want := vector.Sequence(n)
		slices.SortStableFunc(want, func(a, b int32) int { return slices.Compare(ranks[a], ranks[b]) })
		k, prefixes := keys.Encode(n, parts), keys.Encode(n, parts[:1])
		require.Equal(t, want, k.Order())

		var set keys.Set
		numbers := make([]int32, n)
		set.Add(k, numbers)
		sorted, _ := k.Sorted()
		for range min(n, 50) {
			i, j := random.IntN(n), random.IntN(n)
			require.Equal(t, slices.Equal(ranks[i], ranks[j]), numbers[i] == numbers[j])
			require.Equal(t, ranks[i][0] == ranks[j][0], k.At(i).HasPrefix(prefixes.At(j)))
			require.Equal(t, ranks[i][0] <= ranks[j][0], k.At(i).Compare(prefixes.At(j).PrefixEnd()) < 0)
			first := slices.IndexFunc(want, func(row int32) bool { return slices.Equal(ranks[row], ranks[i]) })
			require.Equal(t, first, sorted.Search(0, k.At(i)))
		}
	}
}

func TestCompareFollowsTheOrder(t *testing.T) {
	for _, v := range ascending(t) {
		for i := range v.Len() {
			for j := range v.Len() {
				require.Equal(t, cmp.Compare(i, j), keys.Compare(v, i, v, j), "%s: %d and %d", v.Type, i, j)
			}
		}
	}
}

func TestSpellingsShareAKeyUnlessExact(t *testing.T) {
	zeros := vector.New(vector.Float8.Type(), 0)
	zeros.AppendFloat(0)
	zeros.AppendFloat(math.Copysign(0, -1))
	ones := vector.New(vector.Numeric.Type(), 0)
	ones.AppendDecimal(decimal.Decimal{Small: 1})
	ones.AppendDecimal(decimal.Decimal{Small: 1e18, Scale: 18})
	for _, v := range []*vector.Vector{zeros, ones} {
		require.True(t, keys.Of(2, v).Equal(0, 1))
		require.False(t, keys.Encode(2, keys.WholeRow(v)).Equal(0, 1))
	}
}

func TestHeadRangeMatchesTheKeys(t *testing.T) {
	domains := ascending(t)
	for _, v := range append(domains, domains[2].As(vector.Text.Type())) {
		heads := keys.Of(v.Len(), v).Heads
		for from := range v.Len() - 1 {
			low, high := keys.HeadRange(v.Slice(from, v.Len()))
			require.Equal(t, [2]uint64{heads[from], heads[v.Len()-2]}, [2]uint64{low, high}, "%s from %d", v.Type, from)
		}
	}
}

func TestValuesReversesOf(t *testing.T) {
	ints := ascending(t)[0]
	require.Equal(t, ints, keys.Of(ints.Len(), ints).Values(ints.Type))
}

func randomTexts(random *rand.Rand, n int) *vector.Vector {
	v := vector.New(vector.Text.Type(), 0)
	for range n {
		value := []byte("customer_0123456789"[:random.IntN(20)])
		for i := 0; i < 2 && len(value) > 0; i++ {
			value[random.IntN(len(value))] = "ab \x00\x01\x02\xff"[random.IntN(2+5*random.IntN(2))]
		}
		if v.AppendBytes(value); random.IntN(20) == 0 {
			v.SetNull(v.Len() - 1)
		}
	}
	return v
}

func TestTextKeysSortGroupMatchAndReverse(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	for range 100 {
		v := randomTexts(random, 1+random.IntN(600))
		k, want := keys.Of(v.Len(), v), vector.Sequence(v.Len())
		slices.SortStableFunc(want, func(a, b int32) int { return keys.Compare(v, int(a), v, int(b)) })
		require.Equal(t, want, k.Order())

		var set keys.Set
		numbers, back := make([]int32, v.Len()), k.Values(v.Type)
		firsts := set.Add(k, numbers)
		for i, number := range numbers {
			require.True(t, vector.Identical(v, i, back, i), "%q", v.Text(i))
			require.Equal(t, slices.IndexFunc(firsts, func(first int32) bool { return vector.Identical(v, i, v, int(first)) }), int(number))
		}

		others := randomTexts(random, random.IntN(200))
		distinct, rowsOfDistinct := set.Keys.Sorted()
		wanted, rowsOfWanted := keys.Of(others.Len(), others).Sorted()
		found, rows := distinct.Match(wanted, vector.Sequence(wanted.Len()), nil, nil)
		for i, other := range rowsOfWanted {
			row := slices.IndexFunc(rowsOfDistinct, func(number int32) bool { return vector.Identical(others, int(other), v, int(firsts[number])) })
			at, has := slices.BinarySearch(found, int32(i))
			require.True(t, has == (row >= 0) && (!has || int(rows[at]) == row))
		}
	}
}

func TestKeysOfTheLargestNumerics(t *testing.T) {
	values := vector.New(vector.Numeric.Type(), 0)
	for text := range strings.FieldsSeq("-1e70000 -1e32766 -1 0 1e-16383 9e32765 1e32766 1e32767 1e65536 1e131071") {
		d, err := decimal.Parse(text)
		require.NoError(t, err)
		values.AppendDecimal(d)
	}
	for i := 1; i < values.Len(); i++ {
		require.Less(t, string(keys.Append(nil, values, i-1)), string(keys.Append(nil, values, i)), i)
	}
}
