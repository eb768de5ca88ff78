package jsonb

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func randomText(random *rand.Rand, depth int) string {
	pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
	space := func() string { return pick("", "", " ", "\n\t") }
	kind := random.IntN(4)
	if depth == 0 || kind > 1 {
		return pick("0", "-0", "-0.00", "-0.01", "12.50", "-7", "1e2", "007", "1.", "true", "false", "null",
			`""`, `"é"`, `"a\"\n\\"`, `"\/"`, `"\u0041"`, `"}, "`, `"b"`, "10", "3")
	}
	members := make([]string, random.IntN(5))
	for i := range members {
		members[i] = space() + randomText(random, depth-1) + space()
		if kind == 0 {
			members[i] = space() + pick(`""`, `"a"`, `"b"`, `"ab"`, `"a!"`, `"é"`, `"\n"`, `"zzz"`, `"key"`) + space() + ":" + members[i]
		}
	}
	return "{["[kind:kind+1] + strings.Join(members, ",") + "}]"[kind:kind+1]
}

func TestRewritingAgreesWithTheFullParser(t *testing.T) {
	random, rewritten := rand.New(rand.NewPCG(1, 2)), 0
	for range 20_000 {
		text := randomText(random, random.IntN(4))
		if at := random.IntN(3 * len(text)); at < len(text) {
			text = text[:at] + []string{"", ",", "\x00", `"`, `\`, "}", "]", ":", " "}[random.IntN(9)] + text[at+random.IntN(2):]
		}
		if got, ok := rewrite(text); ok {
			want, err := parseTree(text)
			require.NoError(t, err, text)
			require.Equal(t, want, got, text)
			rewritten++
		}
	}
	require.Greater(t, rewritten, 5000)
}
