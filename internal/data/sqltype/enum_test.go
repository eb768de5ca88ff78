package sqltype_test

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

func TestLabelsKeepTheirPositions(t *testing.T) {
	for name, place := range map[string]func(count int) int{
		"last":            func(count int) int { return count },
		"first":           func(int) int { return 0 },
		"before the last": func(count int) int { return count - 1 },
		"after the first": func(int) int { return 1 },
	} {
		labels := sqltype.NewLabels([]string{"a", "z"})
		for range 500 {
			at := place(len(labels))
			more, ok := sqltype.InsertLabel(labels, at, "new")
			require.True(t, ok, name)
			require.Equal(t, labels, slices.Delete(slices.Clone(more), at, at+1), name)
			require.True(t, at == 0 || more[at-1].Position < more[at].Position, name)
			require.True(t, at == len(labels) || more[at].Position < more[at+1].Position, name)
			labels = more
		}
	}
}

func TestNoLabelFitsBetweenNeighbours(t *testing.T) {
	_, ok := sqltype.InsertLabel([]vector.Label{{Position: 7}, {Position: 8}}, 1, "new")
	require.False(t, ok)
}
