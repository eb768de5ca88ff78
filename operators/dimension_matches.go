package operators

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/state"
)

// matches is what a dimension join has emitted, as rows of the left row's identity,
// its number of copies unless that is always 1, and the right columns.
type matches struct {
	*arrangement
	join *dimensionJoin
}

// In version 1 the number of copies was there, in the row and in the key, for a unique left row too.
func (m matches) convertFrom(int) converter {
	if !m.join.unique {
		return convertingFirst(nil)
	}
	copies := len(m.join.identity)
	kept := slices.Delete(plan.FirstColumns(len(m.tree.types)+1), copies, copies+1)
	return convertingFirst(state.NewTreeConverter(m.tree.types, func(e state.Entries) state.Entries {
		rows := e.Rows.Select(kept)
		return state.Entries{Keys: m.keysOf(rows), Rows: rows}
	}))
}
