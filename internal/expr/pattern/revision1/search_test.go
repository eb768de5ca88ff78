package revision1

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/support/effort"
)

func TestLongSearchesFindWhatShortOnesDo(t *testing.T) {
	usual := longestBlindSearch
	t.Cleanup(func() { longestBlindSearch = usual })
	random := rand.New(rand.NewPCG(1, 2))
	join := func(most int, pieces ...string) string {
		var text strings.Builder
		for range random.IntN(most + 1) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		return text.String()
	}
	for range 5000 {
		source := join(4, "a", "b", "ab", "é", "a*", "a*?", "(b)?", "(a|ab)", "|", "^", "$", `\y`, `\Y`, ".", " ", `\w+`, "b{2}")
		flags, text, limit := join(1, "i", "n"), join(10, "a", "a", "b", "A", "é", " ", "\n"), 1+random.IntN(2)*100
		re, err := CompileRegexp(source, flags)
		require.NoError(t, err)
		var want [][]int
		for i, longest := range []int{usual, re.steps(text) - 1, 0} {
			longestBlindSearch = longest
			found, err := re.find(text, limit, &effort.Meter{})
			require.NoError(t, err)
			if i == 0 {
				want = found
			}
			require.Equal(t, want, found, "%q with %q in %q", source, flags, text)
			matches, err := re.Match(text, &effort.Meter{})
			require.NoError(t, err)
			require.Equal(t, len(want) > 0, matches, "%q with %q in %q", source, flags, text)
		}
	}
}
