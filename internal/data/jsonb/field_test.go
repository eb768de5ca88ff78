package jsonb_test

import (
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/jsonb"
)

func TestFieldFindsWhatWasPutIn(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	text := func() string {
		pieces := []string{"a", "abcdefg", `"`, `\`, "\n", "é", ", ", ": ", "}", "#"}
		var out strings.Builder
		for range random.IntN(4) {
			out.WriteString(pieces[random.IntN(len(pieces))])
		}
		return out.String()
	}
	for range 2000 {
		want := map[string]jsonb.Value{}
		var members []jsonb.Member
		for range random.IntN(5) {
			inner := []jsonb.Member{{Key: text(), Value: jsonb.String(text())}, {Key: "a", Value: "1"}}
			values := []jsonb.Value{jsonb.String(text()), jsonb.Null, "-12.5", jsonb.Array(inner), jsonb.Object(inner), "{}"}
			member := jsonb.Member{Key: text(), Value: values[random.IntN(len(values))]}
			want[member.Key], members = member.Value, append(members, member)
		}
		object := jsonb.Object(members)
		for _, member := range append(members, jsonb.Member{Key: "a"}, jsonb.Member{Key: text()}) {
			got, found := object.Field(member.Key)
			require.Equal(t, want[member.Key], got, "%s in %s", member.Key, object)
			require.Equal(t, got != "", found)
		}
	}
}
