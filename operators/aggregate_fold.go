package operators

import (
	"math"
	"slices"

	"github.com/deltaloom/deltaloom/internal/keys"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/operators/internal/aggregates"
	"github.com/deltaloom/deltaloom/state"
)

// groupChange is part of an aggregate's input change, gathered by group.
type groupChange struct {
	op     *aggregate
	groups keys.Set
	// keyValues holds the group columns as first seen, unless they are in the key's head.
	keyValues    *vector.Batch
	rows         aggregates.Counter
	accumulators []aggregates.Accumulator
	members      []*state.TreeWriter
	numbers      []int32
}

func (o *aggregate) newGroupChange(s *step) *groupChange {
	g := &groupChange{op: o, accumulators: make([]aggregates.Accumulator, len(o.calls))}
	if !o.keyInHead {
		g.keyValues = vector.EmptyBatch(o.keyTypes)
	}
	for i, c := range o.calls {
		if c.function != nil {
			g.accumulators[i] = c.function.NewAccumulator()
		}
	}
	for _, set := range o.members {
		g.members = append(g.members, set.tree.after(s).NewWriter())
	}
	return g
}

func (o *aggregate) advance(s *step) error {
	o.touched.in(s).done = true
	change := o.newGroupChange(s)
	if s.isBuild() && len(o.keyTypes) == 0 {
		// A row that no call sees keeps the only group in existence.
		change.number(nil, oneRow)
	}
	for i, f := range o.feeds {
		err := f.op.changes(s, func(b *vector.Batch) error {
			if err := change.add(i, b); err != nil || change.memorySize() < 2*s.workMem() {
				return err
			}
			full := change
			err := full.fold(s)
			change = o.newGroupChange(s)
			return err
		})
		if err != nil {
			return err
		}
	}
	return change.fold(s)
}

// number counts b's rows under their groups, and returns each row's group.
func (g *groupChange) number(keyCols []*vector.Vector, b *vector.Batch) []int32 {
	g.numbers = slices.Grow(g.numbers[:0], b.Len)[:b.Len]
	if firsts := g.groups.Add(keys.Of(b.Len, keyCols...), g.numbers); len(firsts) > 0 {
		if g.keyValues != nil {
			g.keyValues.Append((&vector.Batch{Cols: keyCols}).Take(firsts))
		}
		g.rows.Grow(g.groups.Len())
		for _, accumulator := range g.accumulators {
			if accumulator != nil {
				accumulator.Grow(g.groups.Len())
			}
		}
	}
	g.rows.Add(g.numbers, b.WithCols(nil))
	return g.numbers
}

func (g *groupChange) add(feed int, b *vector.Batch) error {
	o := g.op
	keyCols := o.feeds[feed].keyCols
	numbers := g.number(vector.Pick(b.Cols, keyCols), b)
	for i, c := range o.calls {
		if c.function == nil || c.feed != feed {
			continue
		}
		if c.filter == nil {
			g.accumulators[i].Add(numbers, b.Select(c.cols))
		} else if rows := b.Cols[*c.filter].TrueRows(nil); len(rows) > 0 {
			g.accumulators[i].Add(vector.Pick(numbers, rows), b.Select(c.cols).Keep(rows))
		}
	}
	for i, set := range o.members {
		if set.feed != feed {
			continue
		}
		rows := rowsWhere(b.Len, func(row int) bool {
			return (set.filter == nil || b.Cols[*set.filter].Words[row] != 0) && (!set.SkipsNulls || !b.Cols[set.cols[0]].IsNull(row))
		})
		members := b.Select(set.cols).Keep(rows)
		if err := g.members[i].Write(set.Keys(b.Select(keyCols).Keep(rows).Cols, members), members); err != nil {
			return err
		}
	}
	return nil
}

func (g *groupChange) memorySize() int64 {
	size := g.groups.MemorySize() + g.rows.MemorySize()
	if g.keyValues != nil {
		size += g.keyValues.MemorySize()
	}
	for _, accumulator := range g.accumulators {
		if accumulator != nil {
			size += accumulator.MemorySize()
		}
	}
	return int64(size)
}

// fold merges the change into the stored groups.
func (g *groupChange) fold(s *step) error {
	o := g.op
	for i, set := range o.members {
		tree, err := g.members[i].Finish()
		if err != nil {
			return err
		}
		set.tree.set(s, tree)
	}
	tree := o.groups.after(s)
	if g.groups.Len() == 0 {
		return nil
	}
	sorted, order := g.groups.Keys.Sorted()
	g.groups = keys.Set{}
	old, err := tree.Get(sorted)
	if err != nil {
		return err
	}
	current, err := g.merged(s, sorted, order, old)
	if err != nil {
		return err
	}
	if tree, err = tree.Put(state.Entries{Keys: sorted, Rows: current}); err != nil {
		return err
	}
	o.groups.set(s, tree)
	if s.isBuild() {
		return nil
	}
	s.Stats.RowsRead += int64(old.Len)
	return o.touched.in(s).add(s, sorted, old, current)
}

// merged returns the new state of the sorted groups, whose numbers are order.
func (g *groupChange) merged(s *step, sorted keys.Keys, order []int32, old *vector.Batch) (*vector.Batch, error) {
	o := g.op
	current := &vector.Batch{Cols: make([]*vector.Vector, 0, len(old.Cols)), Weights: g.rows.Totals(order, old.Weights), Len: old.Len}
	if slices.Min(current.Weights) < 0 {
		return nil, errNegativeMultiplicity
	}
	groups := &vector.Batch{Len: old.Len}
	if g.keyValues != nil {
		groups = g.keyValues.Take(order)
		for i, col := range groups.Cols {
			groups.Cols[i] = oneSpelling(col, old.Cols[i], old.Weights)
		}
		current.Cols = append(current.Cols, groups.Cols...)
	} else if len(o.members) > 0 {
		groups.Cols = []*vector.Vector{sorted.Words(o.keyTypes[0])}
	}
	for i, c := range o.calls {
		if c.function == nil {
			continue
		}
		m := aggregates.Merge{Groups: order, OldRows: old.Weights}
		if c.members != nil {
			m.Members = &aggregates.MemberReader{Cursor: c.members.tree.after(s).NewCursor(), Groups: groups, Keys: sorted}
		}
		cols, err := g.accumulators[i].Merge(&m, old.Cols[c.stateFrom:c.stateTo])
		if err != nil {
			return nil, err
		}
		if current.Cols = append(current.Cols, cols...); m.Members != nil {
			s.Stats.RowsRead += m.Members.RowsRead
		}
	}
	return current, nil
}

// oneSpelling makes a group column read the same for as long as the group exists:
// a zero or NaN in its plain form, and any other value as it was first stored.
func oneSpelling(seen, stored *vector.Vector, oldRows []int64) *vector.Vector {
	if seen.Type.HasOneSpelling() {
		return seen
	}
	out := vector.Concat(seen)
	for i := range out.Words {
		switch {
		case oldRows[i] != 0:
			out.Set(i, stored, i)
		case !out.Type.Kind.IsFloat():
		case out.Float(i) == 0:
			out.Words[i] = 0
		case math.IsNaN(out.Float(i)):
			out.Floats()[i] = math.NaN()
		}
	}
	return out
}

// touchedGroups remembers which groups a step changed. After one fold it holds
// their states. After several it holds only their keys, which can go to disk.
type touchedGroups struct {
	done         bool
	keys         keys.Keys
	old, current *vector.Batch
	many         *state.Tree
}

func (t *touchedGroups) add(s *step, k keys.Keys, old, current *vector.Batch) (err error) {
	if t.old == nil && t.many == nil {
		t.keys, t.old, t.current = k, old, current
		return nil
	}
	if t.many == nil {
		t.many = s.Store.NewTree(state.Add, nil)
	}
	for _, touched := range []keys.Keys{t.keys, k} {
		if t.many, err = t.many.Put(state.Entries{Keys: touched, Rows: &vector.Batch{Len: touched.Len()}}); err != nil {
			return err
		}
	}
	t.keys, t.old, t.current = keys.Keys{}, nil, nil
	return nil
}

func (t *touchedGroups) each(s *step, o *aggregate, visit func(k keys.Keys, old, current *vector.Batch) error) error {
	if t.many != nil {
		return t.many.Scan(func(e state.Entries) error {
			old, err := o.groups.before(s).Get(e.Keys)
			if err != nil {
				return err
			}
			current, err := o.groups.after(s).Get(e.Keys)
			if err != nil {
				return err
			}
			return visit(e.Keys, old, current)
		})
	}
	for from := 0; from < t.keys.Len(); from += vector.BatchSize {
		to := min(from+vector.BatchSize, t.keys.Len())
		if err := visit(t.keys.Slice(from, to), t.old.Slice(from, to), t.current.Slice(from, to)); err != nil {
			return err
		}
	}
	return nil
}
