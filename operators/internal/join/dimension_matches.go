package join

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/operators/internal/access"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

// matches is what a dimension join has emitted, as rows of the left row's identity,
// its number of copies unless that is always 1, and the right columns.
type matches struct {
	*access.Arrangement
	join *dimensionJoin
}

// In version 1 the number of copies was there, in the row and in the key, for a unique left row too.
func (m matches) ConvertFrom(int) core.Converter {
	if !m.join.unique {
		return core.ConvertingFirst(nil)
	}
	copies := len(m.join.identity)
	kept := slices.Delete(plan.FirstColumns(len(m.Tree.Types)+1), copies, copies+1)
	return core.ConvertingFirst(state.NewTreeConverter(m.Tree.Types, func(e state.Entries) state.Entries {
		rows := e.Rows.Select(kept)
		return state.Entries{Keys: m.KeysOf(rows), Rows: rows}
	}))
}
