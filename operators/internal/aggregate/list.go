package aggregate

import (
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/operators/internal/aggfunc"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

// The state of array_agg and string_agg is their result, which is made from all of a group's members.
// Doing so in every round of folding would cost quadratic time, and for all groups at once it would
// hold the whole input. So a fold lists only while that stays small, and leaves NULL in the other
// groups. If it has left any, the step ends by listing every group that it touched, a few at a time.

// listAll fills in the lists of the groups that the step touched.
func (o *Aggregate) listAll(s *core.Step) error {
	unlisted, listed := o.Groups.After(s), o.Groups.Before(s)
	list := func(e state.Entries) error {
		for e = e.WithoutZeros(); e.Len() > 0; {
			some, err := o.listSome(s, e)
			if err != nil {
				return err
			}
			if listed, err = listed.Put(some); err != nil {
				return err
			}
			e = e.Slice(some.Len(), e.Len())
		}
		return s.CheckInterrupt()
	}
	defer func() { o.Groups.Set(s, listed) }()
	if s.IsBuild() {
		return core.Drain(unlisted, list)
	}
	listed = unlisted
	touched := o.touched.In(s)
	if err := touched.keepOnlyKeys(s); err != nil {
		return err
	}
	return touched.many.Scan(func(e state.Entries) error {
		return core.EachStretch(e.Keys, []*state.Tree{unlisted}, func(from, to int) error {
			k := e.Keys.Slice(from, to)
			rows, err := unlisted.Get(k)
			if err != nil {
				return err
			}
			return list(state.Entries{Keys: k, Rows: rows})
		})
	})
}

// listSome returns the first of e, at least one, with their lists.
func (o *Aggregate) listSome(s *core.Step, e state.Entries) (state.Entries, error) {
	e.Rows = e.Rows.WithCols(append([]*vector.Vector{}, e.Rows.Cols...))
	for _, c := range o.calls {
		if !aggfunc.IsList(c.function) {
			continue
		}
		members := &aggfunc.MemberReader{
			Cursor: c.members.tree.After(s).NewCursor(), Keys: e.Keys,
			Groups: &vector.Batch{Cols: make([]*vector.Vector, len(o.keyTypes))},
		}
		m := aggfunc.Merge{Members: members, ListBytes: vector.BatchBytes}
		lists, err := c.function.NewAccumulator().Merge(&m, nil)
		if err != nil {
			return e, err
		}
		s.Stats.RowsRead += members.RowsRead
		e.Rows.Cols[c.stateFrom] = lists[0]
		e = e.Slice(0, e.Len()-m.Unlisted)
	}
	return e, nil
}
