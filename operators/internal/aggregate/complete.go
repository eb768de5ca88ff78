package aggregate

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/operators/internal/aggfunc"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

// The state of array_agg and string_agg is their result, which is made from all of a group's members.
// Doing so in every round of folding would cost quadratic time, and for all groups at once it would
// hold the whole input. So a fold lists only while that stays small, and leaves NULL in the other
// groups. If it has left any, the step ends by listing every group that it touched, a few at a time.
// The same pass finds a new candidate for each extreme that has run out of them.

// completeAll fills in what folding has left out of the groups that the step touched.
func (a *advance) completeAll(s *core.Step) error {
	o := a.op
	folded, completed := o.Groups.After(s), o.Groups.Before(s)
	complete := func(e state.Entries) error {
		for e = e.WithoutZeros(); e.Len() > 0; {
			some, err := a.completeSome(s, e)
			if err != nil {
				return err
			}
			if completed, err = completed.Put(some); err != nil {
				return err
			}
			e = e.Slice(some.Len(), e.Len())
		}
		return s.CheckInterrupt()
	}
	defer func() { o.Groups.Set(s, completed) }()
	if s.IsBuild() {
		return core.Drain(folded, complete)
	}
	completed = folded
	touched := o.touched.In(s)
	if err := touched.keepOnlyKeys(s); err != nil {
		return err
	}
	return touched.many.Scan(func(e state.Entries) error {
		return core.EachStretch(e.Keys, []*state.Tree{folded}, func(from, to int) error {
			k := e.Keys.Slice(from, to)
			rows, err := folded.Get(k)
			if err != nil {
				return err
			}
			return complete(state.Entries{Keys: k, Rows: rows})
		})
	})
}

// completeSome returns the first of e, at least one, with all their state.
func (a *advance) completeSome(s *core.Step, e state.Entries) (state.Entries, error) {
	e.Rows = e.Rows.WithCols(slices.Clone(e.Rows.Cols))
	for _, c := range a.op.calls {
		isIncomplete := a.hasUnlisted && aggfunc.IsList(c.function) || a.hasExhausted && aggfunc.HasCandidates(c.function)
		if !isIncomplete {
			continue
		}
		rows := e.Rows.Weights
		if rows == nil {
			rows = vector.Ones(e.Len())
		}
		m := aggfunc.Merge{
			Groups: vector.Sequence(e.Len()), OldRows: rows, Rows: rows, ListBytes: vector.BatchBytes, Members: a.membersOf(s, c, e.Keys, e.Rows),
		}
		noChange := c.function.NewAccumulator()
		noChange.Grow(e.Len())
		cols, err := noChange.Merge(&m, e.Rows.Cols[c.stateFrom:c.stateTo])
		if err != nil {
			return e, err
		}
		s.Stats.RowsRead += m.Members.RowsRead
		copy(e.Rows.Cols[c.stateFrom:], cols)
		e = e.Slice(0, e.Len()-m.Unlisted)
	}
	return e, nil
}
