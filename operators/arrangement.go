package operators

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/keys"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
)

// arrangement is the path of last resort: a stored copy of an operator's rows,
// ordered by some columns and then by the whole row.
//
// State: every row of the input.
// Cost: a write for each changed row, which reads nothing.
type arrangement struct {
	node  *plan.Node
	input operator
	cols  []int
	// order, if set, computes what to order by in place of cols.
	order func(*vector.Batch) []*vector.Vector
	// others lists the remaining columns.
	others []int
	tree   treeSlot
	kept   local[*state.Tree]
}

// newArrangement stores input, which has n's rows and must be readable more than once. The caller registers it.
func newArrangement(c *compiler, n *plan.Node, input operator, spec *physical.Arrangement) *arrangement {
	a := &arrangement{
		node: n, input: input, cols: spec.Cols,
		tree: newTreeSlot(spec.State.Trees[0], state.Add, n.Types()), kept: newLocal[*state.Tree](c),
	}
	for col, column := range n.Columns {
		if !slices.Contains(a.cols, col) || !column.Type.HasOneSpelling() {
			a.others = append(a.others, col)
		}
	}
	return a
}

func (a *arrangement) keysOf(b *vector.Batch) keys.Keys {
	parts := keys.Ascending(vector.Pick(b.Cols, a.cols)...)
	if a.order != nil {
		parts = keys.Ascending(a.order(b)...)
	}
	for _, col := range a.others {
		parts = append(parts, keys.Column{Values: b.Cols[col], Exact: true})
	}
	return keys.Encode(b.Len, parts)
}

// advance applies the retractions first, as the tree between the two halves holds the kept rows.
func (a *arrangement) advance(s *step) error {
	tree := a.tree.before(s)
	for _, retracting := range []bool{true, false} {
		if retracting && (s.isBuild() || a.node.AppendOnly) {
			*a.kept.in(s) = tree
			continue
		}
		w := tree.NewWriter().In(s.work).Using(s.Workers)
		err := a.input.changes(s, func(b *vector.Batch) error {
			retracted, inserted := bySign(b)
			if b = inserted; retracting {
				b = retracted
			}
			if b == nil {
				return nil
			}
			return w.Write(a.keysOf(b), b)
		})
		if err != nil {
			return err
		}
		if tree, err = w.Finish(); err != nil {
			return err
		}
		if retracting {
			*a.kept.in(s) = tree
		}
	}
	a.tree.set(s, tree)
	return nil
}

func (a *arrangement) at(s *step, at moment) *state.Tree {
	switch at {
	case before:
		return a.tree.before(s)
	case kept:
		return *a.kept.in(s)
	}
	return a.tree.after(s)
}

func (a *arrangement) size(s *step, at moment) int64 { return a.at(s, at).Count() }

func (a *arrangement) tables(*step, moment) []*state.Table { return nil }

func (a *arrangement) describe(*explainer) string { return "its stored rows" }

// keyRange is the keys in [from, until), asked for by probe owner.
type keyRange struct {
	from, until keys.Key
	owner       int32
}

func (a *arrangement) lookup(s *step, at moment, wanted *probes, found finder) error {
	if wanted == nil {
		return a.at(s, at).Scan(func(e state.Entries) error {
			s.Stats.RowsRead += int64(e.Len())
			return found(e.Rows, nil)
		})
	}
	prefixes := wanted.keys()
	ranges := make([]keyRange, wanted.count)
	for i, probe := range prefixes.Order() {
		prefix := prefixes.At(int(probe))
		if ranges[i] = (keyRange{prefix, prefix.PrefixEnd(), probe}); len(wanted.cols) == 0 {
			ranges[i].until = state.End
		}
	}
	return a.lookupRanges(s, at, ranges, found)
}

func (a *arrangement) lookupRanges(s *step, at moment, ranges []keyRange, found finder) error {
	cursor, rows := a.at(s, at).NewCursor(), vector.EmptyBatch(a.tree.types)
	var owners []int32
	flush := func() error {
		full, fullOwners := rows, owners
		rows, owners = vector.EmptyBatch(a.tree.types), nil
		s.Stats.RowsRead += int64(full.Len)
		return found(full, fullOwners)
	}
	for _, r := range ranges {
		for cursor.Forward(r.from, r.until); cursor.Valid(); cursor.Next() {
			if cursor.Weight() < 0 {
				return errNegativeMultiplicity
			}
			cursor.AppendRow(rows, cursor.Weight())
			if owners = append(owners, r.owner); rows.IsFull() {
				if err := flush(); err != nil {
					return err
				}
			}
		}
	}
	if cursor.Err() != nil || rows.Len == 0 {
		return cursor.Err()
	}
	return flush()
}
