package collation

import (
	"bytes"
	"hash/crc32"
	"math/rand/v2"
	"testing"
	"unicode"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// The tests of dialect/mysql compare all but Unicode900 with MariaDB. These orders are MySQL 9's.
func TestUnicode900(t *testing.T) {
	for _, equal := range [][2]string{{"Straße", "STRASSE"}, {"é", "E"}, {"Æ", "ae"}, {"ø", "o"}, {"あ", "ア"}, {"a\x01", "a"}} {
		assert.Zero(t, Unicode900.Compare(equal[0], equal[1]), equal)
	}
	ascending := []string{"", " ", "_", "-", "😀", "$", "0", "a", "a ", "B", "α", "и", "й", "中"}
	for i, text := range ascending[1:] {
		assert.Negative(t, Unicode900.Compare(ascending[i], text), text)
	}
}

func TestKeysSortAsTextsCompare(t *testing.T) {
	random, alphabet := rand.New(rand.NewPCG(1, 2)), []rune("aA  \t\x01ßs中😀и\u0306")
	text := func() string {
		runes := make([]rune, random.IntN(5))
		for i := range runes {
			runes[i] = alphabet[random.IntN(len(alphabet))]
		}
		return string(runes)
	}
	for _, id := range All() {
		for range 3000 {
			a, b := text(), text()
			x, y := id.AppendKey(nil, a), id.AppendKey(nil, b)
			require.Equal(t, id.Compare(a, b), bytes.Compare(x, y), "%s: %+q and %+q", id, a, b)
			require.Equal(t, bytes.Equal(x, y), bytes.HasPrefix(x, y), "%s: %+q and %+q", id, a, b)
		}
	}
}

// Indexes and the state of views hold these keys, under these numbers.
func TestStoredKeysStayTheSame(t *testing.T) {
	sums := map[ID]uint32{}
	for _, id := range All()[Bytes+1:] {
		var key []byte
		for c := rune(1); c <= unicode.MaxRune; c += 1 + c>>12 {
			key = id.AppendKey(key[:0], " "+string(c))
			sums[id] = crc32.Update(sums[id], crc32.IEEETable, key)
		}
	}
	assert.Equal(t, map[ID]uint32{
		1: 0xed9e4bda, 2: 0xc7eaded1, 3: 0x96cb49d3, 4: 0x29852763, 5: 0xd1a249f4, 6: 0x3b0dfbde, 7: 0x04586ac0, 8: 0x4a599709,
	}, sums)
}

func TestPatternKeepsItsWildcards(t *testing.T) {
	assert.Equal(t, `\A%_\%\%\\`, string(Unicode400.AppendFoldedPattern(nil, `á%_\%％\`)))
}
