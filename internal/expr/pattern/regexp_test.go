package pattern

import (
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/support/effort"
)

func firstMatch(t *testing.T, re *Regexp, text string) []int {
	found, err := re.Find(text, Search{Limit: 1, Groups: true}, &effort.Meter{})
	assert.NoError(t, err)
	if len(found) == 0 {
		return nil
	}
	return found[0]
}

// Nearly each character leads to a new state, so they are forgotten several times within one text.
func TestMoreStatesThanAreKept(t *testing.T) {
	const tail = 20
	re, err := CompileRegexp(`([ab]*)a([ab]{20})`, "")
	require.NoError(t, err)
	var searches sync.WaitGroup
	for seed := range uint64(2) {
		searches.Go(func() {
			random, text := rand.New(rand.NewPCG(seed, 0)), make([]byte, 30_000)
			for i := range text {
				text[i] = "ab"[random.IntN(2)]
			}
			a := strings.LastIndexByte(string(text[:len(text)-tail]), 'a')
			assert.Equal(t, []int{0, a + 1 + tail, 0, a, a + 1, a + 1 + tail}, firstMatch(t, re, string(text)))
		})
	}
	searches.Wait()
}

// A matcher that tried one way after another would never finish these.
func TestAmbiguousRepetitions(t *testing.T) {
	const n = 200
	for source, want := range map[string][]int{
		`^(a+)+b`:                nil,
		`^(a|aa)*(?!a)b`:         nil,
		`^((a*)*)*c`:             {0, n + 1, 0, n, 0, n},
		`^(a|aa){0,100}c`:        {0, n + 1, n - 2, n},
		`^(a{1,3}?){0,67}c`:      {0, n + 1, n - 3, n},
		`^(?:a?){200}(a{200})c$`: {0, n + 1, 0, n},
	} {
		re, err := CompileRegexp(source, "")
		require.NoError(t, err)
		assert.Equal(t, want, firstMatch(t, re, strings.Repeat("a", n)+"c"), source)
	}
}

func TestSizesAreBounded(t *testing.T) {
	const huge = `((a{255}){255}){255}`
	for _, source := range []string{huge, `(?:(?=` + huge + `)){0}`, strings.Repeat("(", 100_000)} {
		_, err := CompileRegexp(source, "")
		assert.ErrorContains(t, err, "too complex")
	}
}
