package operators

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/keys"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
)

// ordering is how top-N and windows lay rows out: by partition, by order, and then by the whole row.
type ordering struct {
	types     []vector.Type
	partition []int
	order     []plan.SortKey
	// rest lists the other columns, and spelled those in which equal values can differ.
	rest, spelled []int
}

func newOrdering(types []vector.Type, partition []int, order []plan.SortKey) ordering {
	o := ordering{types: types, partition: partition, order: order}
	for col, typ := range types {
		ordered := slices.ContainsFunc(order, func(key plan.SortKey) bool { return key.Column == col })
		if !ordered && !slices.Contains(partition, col) {
			o.rest = append(o.rest, col)
		}
		if !typ.HasOneSpelling() {
			o.spelled = append(o.spelled, col)
		}
	}
	return o
}

func (o ordering) partitionKeys(b *vector.Batch) keys.Keys {
	return keys.Of(b.Len, vector.Pick(b.Cols, o.partition)...)
}

// keysOf returns keys that are the same only for identical rows.
func (o ordering) keysOf(b *vector.Batch) keys.Keys { return keys.Encode(b.Len, o.keyParts(b)) }

func (o ordering) keyParts(b *vector.Batch) []keys.Column {
	parts := slices.Concat(keys.Ascending(vector.Pick(b.Cols, o.partition)...), plan.KeyParts(b, o.order),
		keys.Ascending(vector.Pick(b.Cols, o.rest)...))
	for _, col := range o.spelled {
		parts = append(parts, keys.Column{Values: b.Cols[col], Exact: true})
	}
	return parts
}

// sorted returns the net sum of the rows that source gives, in order.
func (o ordering) sorted(s *step, source func(*step, emitter) error) (*state.Tree, error) {
	w := s.work.NewTree(state.Add, o.types).NewWriter()
	if err := source(s, func(b *vector.Batch) error { return w.Write(o.keysOf(b), b) }); err != nil {
		return nil, err
	}
	return w.Finish()
}

// eachPartition visits the partitions that have rows in change. The cursor is at
// the first of those rows, and visit may move it.
func (o ordering) eachPartition(s *step, change *state.Tree, visit func(changed *state.Cursor, partition keyRange) error) error {
	changed := change.NewCursor()
	partition := keyRange{until: state.End}
	values := &vector.Batch{Cols: make([]*vector.Vector, len(o.types)), Len: 1}
	for changed.Forward(keys.Key{}, state.End); changed.Valid(); changed.Forward(partition.until, state.End) {
		if err := s.interrupted(); err != nil {
			return err
		}
		if len(o.partition) > 0 {
			for _, col := range o.partition {
				values.Cols[col] = vector.New(o.types[col], 1)
				changed.CopyValue(values.Cols[col], 0, col)
			}
			partition.from = o.partitionKeys(values).At(0)
			partition.until = partition.from.PrefixEnd()
		}
		changed.Forward(partition.from, partition.until)
		if err := visit(changed, partition); err != nil {
			return err
		}
	}
	return changed.Err()
}

// addTree returns the sum of two trees with the same keys.
func addTree(tree, change *state.Tree) (*state.Tree, error) {
	w := tree.NewWriter()
	if err := change.Scan(func(e state.Entries) error { return w.Write(e.Keys, e.Rows) }); err != nil {
		return nil, err
	}
	return w.Finish()
}

// boundaries finds where a key changes in rows that arrive in order, a batch at a time.
type boundaries struct {
	last    keys.Key
	started bool
}

// startsAt reports whether key i differs from the one before. It must be asked about every key in turn.
func (b *boundaries) startsAt(k keys.Keys, i int) bool {
	starts := i > 0 && !k.Equal(i, i-1) || i == 0 && (!b.started || k.At(0).Compare(b.last) != 0)
	if i == k.Len()-1 {
		b.last, b.started = k.At(i), true
	}
	return starts
}

// describe notes the layout for EXPLAIN. n's first columns are those of the rows.
func (o ordering) describe(x *explainer, n *plan.Node) {
	if len(o.partition) > 0 {
		x.note("Partition by: %s", n.ListColumns(o.partition))
	}
	if len(o.order) > 0 {
		x.note("Order by: %s", n.ListSortKeys(o.order))
	}
	x.appendOnlyInputs(n)
}
