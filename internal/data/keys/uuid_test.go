package keys

import (
	"encoding/binary"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

func TestKeysOfUUIDsAreThoseOfTheirBytes(t *testing.T) {
	random, v := rand.New(rand.NewPCG(1, 2)), vector.NewNulls(vector.UUID.Type(), 1)
	for range 2000 {
		v.AppendBytes(binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(nil, random.Uint64()), random.Uint64()))
	}
	want, got := Of(v.Len(), v.As(vector.Bytea.Type())), Of(v.Len(), v)
	require.Equal(t, want.Heads, UUIDHeads(v))
	for i := range v.Len() {
		require.Zero(t, want.At(i).Compare(got.At(i)))
	}
}
