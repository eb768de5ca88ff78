package operators

import (
	"github.com/deltaloom/deltaloom/operators/internal/aggregates"
	"github.com/deltaloom/deltaloom/state"
)

// In version 1, a min or max that does not compare as words was followed by a flag for whether the group had one.
func (o *aggregate) convertFrom(int) converter {
	var kept []int
	flags := 0
	for col := range o.groups.types {
		kept = append(kept, col+flags)
		for _, c := range o.calls {
			if c.stateTo == col+1 && aggregates.HadFlagInVersion1(c.function) {
				flags++
			}
		}
	}
	if flags == 0 {
		return convertingFirst(nil)
	}
	return convertingFirst(state.NewTreeConverter(o.groups.types, func(e state.Entries) state.Entries {
		return state.Entries{Keys: e.Keys, Rows: e.Rows.Select(kept)}
	}))
}
