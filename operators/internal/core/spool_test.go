package core

import (
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/state"
)

func TestSpoolReplaysInOrderAfterSpilling(t *testing.T) {
	store, _, err := state.Open("", state.Options{InMemory: true, MemoryLimit: 64 << 20, PageRows: 4})
	require.NoError(t, err)
	defer func() { require.NoError(t, store.Close()) }()
	s := &Step{Context: &Context{Context: t.Context(), Store: store, WorkMem: 256}}
	s.Begin()
	defer s.End()

	flatten := func(rows *[][2]int64) Emitter {
		return func(b *vector.Batch) error {
			for i := range b.Len {
				*rows = append(*rows, [2]int64{b.Cols[0].Words[i], b.Weight(i)})
			}
			return nil
		}
	}
	var sp Spool
	var want [][2]int64
	random := rand.New(rand.NewPCG(1, 2))
	for range 50 {
		values := vector.FromWords(vector.Int8.Type(), random.Int64N(3), random.Int64N(3))
		b := vector.NewBatch(values).WithWeights([]int64{1 + random.Int64N(3), -1})
		require.NoError(t, errors.Join(sp.Add(s, b), flatten(&want)(b)))
	}
	require.NotNil(t, sp.spilled)
	for range 2 {
		var got [][2]int64
		require.NoError(t, sp.Replay(flatten(&got)))
		require.Equal(t, want, got)
	}
}
