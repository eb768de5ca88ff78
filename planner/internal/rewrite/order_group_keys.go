package rewrite

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
)

// orderGroupKeys puts first the keys that grow with time. State is stored in key
// order, so that new rows then touch few pages.
func (r rewriter) orderGroupKeys(root *node) *node {
	return root.Transform(func(n *node) *node {
		if n.Op != logical.Aggregate || len(n.Keys) < 2 {
			return n
		}
		n = n.Copy()
		n.Keys = slices.SortedStableFunc(slices.Values(n.Keys), func(a, b id) int {
			return keyPriority(r.Columns[a]) - keyPriority(r.Columns[b])
		})
		return n
	})
}

func keyPriority(column logical.Column) int {
	switch kind := column.Type.Kind; {
	case kind == vector.Date, kind == vector.Timestamp, kind == vector.TimestampTZ:
		return 0
	case column.Sequential:
		return 1
	case kind.IsInteger():
		return 2
	case !kind.IsBytes():
		return 3
	}
	return 4
}
