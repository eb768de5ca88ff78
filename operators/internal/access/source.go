package access

import (
	"cmp"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

// readState passes on at least the result rows that satisfy r.
func readState(c *core.Context, source core.Source, r restriction, emit core.Emitter) error {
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
	finish := emit
	for _, op := range slices.Backward(g.Above) {
		next := finish
		finish = func(b *vector.Batch) error { return core.ApplyTo(env, op, b, next) }
	}
	tree := source.Derived.Trees[g.Tree]
	wanted := r.keyPrefix(g.KeySlots)
	if len(wanted.Cols) == 0 || len(wanted.Cols) < len(g.KeySlots) {
		low, high := r.leadingHeads(g.KeySlots)
		return tree.ScanHeads(low, high, func(e state.Entries) error { return g.Results(env, e, finish) })
	}
	groups := distinctKeys(&wanted)
	return core.EachStretch(groups, []*state.Tree{tree}, func(from, to int) error {
		some := groups.Slice(from, to)
		stored, err := tree.Get(some)
		if err != nil {
			return err
		}
		return g.Results(env, state.Entries{Keys: some, Rows: stored}, finish)
	})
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

// Read passes on at least the rows that satisfy r.
func Read(c *core.Context, source core.Source, slots []int, r restriction, emit core.Emitter) error {
	switch {
	case r.isEmpty():
	case source.Table != nil:
		if keySlots, wanted := r.bestKey(source.Table); wanted != nil {
			return source.Table.Lookup(keySlots, distinctKeys(wanted), slots,
				func(b *vector.Batch, _ []int32) error { return emit(b) })
		}
		return source.Table.Scan(slots, r.bounds(), emit)
	case source.Derived != nil:
		return readState(c, source, r, func(b *vector.Batch) error { return emit(b.Select(slots)) })
	case source.Stream != nil:
		return readStream(source, slots, emit)
	case source.Rows != nil:
		return source.Rows.Select(slots).Split(emit)
	}
	return nil
}
