package access

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/state"
)

// span is the keys over some slots that a restriction allows.
type span struct {
	state.KeySpan
	// prefix has the one value of each leading slot that is fixed. isBounded is set if the next has a bound.
	prefix    []*vector.Vector
	isBounded bool
}

func (s span) isNarrowed() bool { return len(s.prefix) > 0 || s.isBounded }

// keyWith returns the key of the prefix, followed by some single values.
func (s span) keyWith(values ...*vector.Vector) keys.Key {
	return keys.Of(1, slices.Concat(s.prefix, values)...).At(0)
}

func (r restriction) spanOn(slots []int) span {
	s := span{KeySpan: state.AllKeys}
	for _, col := range r.keyPrefix(slots).Cols {
		if col.Len() > 1 {
			return span{KeySpan: state.AllKeys}
		}
		s.prefix = append(s.prefix, col)
	}
	if len(s.prefix) > 0 {
		s.From = s.keyWith()
		s.Until = s.From.PrefixEnd()
	}
	rest := slots[len(s.prefix):]
	for _, bound := range r {
		// A join's bounds and a zone's slack hold only for the heads of keys.
		if len(rest) == 0 || bound.Slot != rest[0] || bound.from != nil || bound.Slack > 0 {
			continue
		}
		s.isBounded = true
		s.KeySpan = s.Within(s.allowedBy(bound, rest[1:]))
	}
	return s
}

// allowedBy returns the keys that a bound on the slot after the prefix allows. later lists the slots after that.
func (s span) allowedBy(bound restrictedSlot, later []int) state.KeySpan {
	var further []*vector.Vector
	for next := bound.then; next != nil && len(further) < len(later) && next.Slot == later[len(further)]; next = next.then {
		further = append(further, next.values)
	}
	keyOfEnd := func(sign int) keys.Key {
		end := 0
		for i := range bound.values.Len() {
			if sign*keys.Compare(bound.values, i, bound.values, end) > 0 {
				end = i
			}
		}
		return s.keyWith(append([]*vector.Vector{bound.values.Slice(end, end+1)}, further...)...)
	}
	allowed, isStrict := state.KeySpan{Until: s.keyWith(vector.NewNulls(bound.values.Type, 1))}, bound.Slack < 0
	if bound.How != physical.AtMost {
		allowed.From = keyOfEnd(-1)
		if isStrict {
			allowed.From = allowed.From.PrefixEnd()
		}
	}
	if bound.How != physical.AtLeast {
		until := keyOfEnd(1)
		if !isStrict {
			until = until.PrefixEnd()
		}
		allowed = allowed.Within(state.KeySpan{Until: until})
	}
	return allowed
}
