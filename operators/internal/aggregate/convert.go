package aggregate

import (
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/operators/internal/aggfunc"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

// In version 1, a min or max that does not compare as words was followed by a flag for
// whether the group had one, and the state of groups by one uuid started with that.
func (o *Aggregate) ConvertFrom(int) core.Converter {
	var kept []int
	dropped := 0
	if o.keyIsValue && o.keyTypes[0].Kind == vector.UUID {
		dropped++
	}
	for col := range o.Groups.Types {
		kept = append(kept, col+dropped)
		for _, c := range o.calls {
			if c.stateTo == col+1 && aggfunc.HadFlagInVersion1(c.function) {
				dropped++
			}
		}
	}
	if dropped == 0 {
		return core.ConvertingFirst(nil)
	}
	return core.ConvertingFirst(state.NewTreeConverter(o.Groups.Types, func(e state.Entries) state.Entries {
		return state.Entries{Keys: e.Keys, Rows: e.Rows.Select(kept)}
	}))
}
