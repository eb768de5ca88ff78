package state

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestRootsAgainstMaps(t *testing.T) {
	const ids = 5 * blockObjects
	random := rand.New(rand.NewPCG(1, 4))
	roots, models := []*Root{{}}, []map[uint64]*Object{{}}
	for range 2000 {
		from, other := max(len(roots)-1-random.IntN(2), 0), random.IntN(len(roots))
		id, model := random.Uint64N(ids), maps.Clone(models[from])
		// Most ids stay unused, so that blocks come and go.
		if delete(model, id); random.IntN(12) == 0 {
			model[id] = &Object{Progress: []byte{byte(len(roots))}}
		}
		root := roots[from].With(id, model[id])
		roots, models = append(roots, root), append(models, model)

		require.Equal(t, model, maps.Collect(root.Objects()))
		var differing []uint64
		for id := range uint64(ids) {
			require.True(t, model[id] == root.Object(id) && models[other][id] == roots[other].Object(id))
			if model[id] != models[other][id] {
				differing = append(differing, id)
			}
		}
		require.Equal(t, differing, slices.Collect(root.Differences(roots[other])))
	}
}
