package access

import (
	"cmp"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

// groupFinder passes on those entries of a tree of groups that are wanted. keySlots is as in core.GroupedResult.
type groupFinder = func(tree *state.Tree, keySlots []int, found func(state.Entries) error) error

// readState passes on some slots of the result rows of the groups that find gives.
func readState(c *core.Context, source core.Source, slots []int, emit core.Emitter, find groupFinder) error {
	g := source.Grouped
	if g == nil || source.Derived.Fingerprint != g.Fingerprint {
		err := sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "a dynamic table's state is from another plan")
		return sqlerr.WithHint(err, "refresh it")
	}
	env := cmp.Or(source.Env, c.Env)
	if len(g.Above) > 0 {
		env = new(*env)
		env.Context = c.Context
	}
	finish := func(b *vector.Batch) error { return emit(b.Select(slots)) }
	for _, op := range slices.Backward(g.Above) {
		next := finish
		finish = func(b *vector.Batch) error { return core.ApplyTo(env, op, b, next) }
	}
	return find(source.Derived.Trees[g.Tree], g.KeySlots, func(e state.Entries) error { return g.Results(env, e, finish) })
}

// readStream gives each row its position in the stream for a row id.
func readStream(source core.Source, slots []int, emit core.Emitter) error {
	at := slices.Index(slots, state.RowID)
	if at < 0 {
		return source.Stream(slots, emit)
	}
	var next int64
	return source.Stream(slices.Concat(slots[:at], slots[at+1:]), func(b *vector.Batch) error {
		positions := vector.New(vector.Int8.Type(), b.Len)
		for i := range positions.Words {
			positions.Words[i] = next + int64(i)
		}
		next += int64(b.Len)
		return emit(b.WithCols(slices.Insert(slices.Clone(b.Cols), at, positions)))
	})
}

// Read passes on some slots of all rows.
func Read(c *core.Context, source core.Source, slots []int, emit core.Emitter) error {
	switch {
	case source.Table != nil:
		return source.Table.Scan(slots, nil, emit)
	case source.Derived != nil:
		return readState(c, source, slots, emit, restriction(nil).findGroups)
	case source.Stream != nil:
		return readStream(source, slots, emit)
	case source.Rows != nil:
		return source.Rows.Select(slots).Split(emit)
	}
	return nil
}
