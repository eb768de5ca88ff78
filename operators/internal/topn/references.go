package topn

import (
	"encoding/binary"
	"errors"
	"math/bits"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

// referring is a topN over the wide rows of one table, which keeps a reference in place of each row's copy.
// It ranks the references of each changed partition, and fetches only the rows that enter or leave the result.
//
// References that tie are told apart by fetching their rows. That would not follow the change if
// the ties were many, so once they are, it keeps copies as topN does, for as long as there are any.
//
// State: for every input row, its partition, the start of its order, and its row id.
// Cost: as topN, plus a fetch for each row of the output.
type referring struct {
	*topN
	spec *physical.References
	// keys gives the partition columns, the ordering columns and the row id of each input row.
	keys core.Operator
	rows core.AccessPath
	// keyRows may be nil.
	keyRows    core.AccessPath
	references core.TreeSlot
	// moves is nil in a step that works on copies.
	moves core.Local[*moves]
}

// moves holds the id and the number of each row that leaves the output, and of each that enters it.
type moves [2]core.Spool

func newReferring(c *core.Compiler, o *topN, n *physical.Node, spec *physical.TopN) *referring {
	r := &referring{
		topN: o, spec: spec.References, keys: c.Compile(n.Inputs[1]), rows: c.CompilePath(spec.References.Rows),
		references: core.NewTreeSlot(spec.State.Trees[1], state.Add, []vector.Type{vector.Int4.Type()}), moves: core.NewLocal[*moves](c),
	}
	if path := spec.References.KeyRows; path != nil {
		c.Compile(path.Node)
		r.keyRows = c.CompilePath(path)
	}
	return r
}

// referencesOf returns the entries for a batch of keys. An entry's one column is the length of its partition's tail.
// Its key ends in the bytes of the row id and then their number, which makes it unique and costs the least.
func (o *referring) referencesOf(b *vector.Batch) state.Entries {
	order, ids := keys.Encode(b.Len, plan.KeyParts(b, o.spec.Order)), b.Cols[len(b.Cols)-1].Words
	leading, following := order, keys.Keys{}
	if len(o.Partition) > 0 {
		leading, following = keys.Of(b.Len, b.Cols[:len(o.Partition)]...), order
	}
	const longestID = 9
	tails, lengths := vector.New(vector.Bytea.Type(), b.Len), vector.New(vector.Int4.Type(), b.Len)
	data := make([]byte, 0, leading.MemorySize()+following.MemorySize()-b.Len*8+longestID)
	for i, id := range ids {
		start := len(data)
		data = append(data, leading.Tail(i)...)
		if following.Heads != nil {
			lengths.Words[i] = int64(len(data) - start)
			data = append(binary.BigEndian.AppendUint64(data, following.Heads[i]), following.Tail(i)...)
		}
		idBytes := (bits.Len64(uint64(id)) + 7) / 8
		data = append(binary.LittleEndian.AppendUint64(data, uint64(id))[:len(data)+idBytes], byte(idBytes))
		tails.Words[i] = vector.Ref(start, len(data)-start)
	}
	tails.Data = data
	return state.Entries{Keys: keys.Keys{Heads: leading.Heads, Tails: tails}, Rows: b.WithCols([]*vector.Vector{lengths})}
}

// splitReference returns a reference's row id, and the key that it shares with those that it ties with.
func splitReference(reference keys.Key) (id int64, place keys.Key) {
	last := len(reference.Tail) - 1
	start := last - int(reference.Tail[last])
	for i, b := range reference.Tail[start:last] {
		id |= int64(b) << (8 * i)
	}
	return id, keys.Key{Head: reference.Head, Tail: reference.Tail[:start]}
}

func (o *referring) Advance(s *core.Step) error {
	o.references.After(s)
	copies := o.tree.After(s)
	if !copies.IsEmpty() {
		return o.advanceFrom(s, copies)
	}
	err := o.advanceReferences(s)
	if !errors.Is(err, errManyTies) {
		return err
	}
	o.references.Set(s, s.Store.NewTree(state.Add, o.references.Types))
	if !s.IsBuild() {
		if copies, err = o.copiesBefore(s); err != nil {
			return err
		}
	}
	return o.advanceFrom(s, copies)
}

func (o *referring) copiesBefore(s *core.Step) (*state.Tree, error) {
	w := o.tree.Before(s).NewWriter().In(s.Work).Using(s.Workers)
	err := o.rows.Lookup(s, core.Before, nil, func(b *vector.Batch, _ []int32) error { return w.Write(o.KeysOf(b), b) })
	if err != nil {
		return nil, err
	}
	return w.Finish()
}

func (o *referring) advanceReferences(s *core.Step) error {
	stored := o.references.Before(s)
	change, err := o.sortedChange(s)
	if err != nil {
		return err
	}
	ranking := &referenceRanking{referring: o, step: s, moves: &moves{}}
	if err := ranking.rank(stored, change); err != nil {
		ranking.moves[core.Before].Discard(s)
		ranking.moves[core.After].Discard(s)
		return err
	}
	*o.moves.In(s) = ranking.moves
	if !s.IsBuild() {
		change, err = core.AddTree(stored, change)
	}
	o.references.Set(s, change)
	return err
}

func (o *referring) sortedChange(s *core.Step) (*state.Tree, error) {
	w := s.NewSorter(state.Add, o.references.Types)
	err := o.keys.Changes(s, func(b *vector.Batch) error {
		e := o.referencesOf(b)
		return w.Write(e.Keys, e.Rows)
	})
	if err != nil {
		return nil, err
	}
	change, err := w.Finish()
	if err != nil || !s.IsBuild() {
		return change, err
	}
	return change.Compact(s.Workers)
}

// mostFetched bounds the row ids that are fetched at once, which lets those of one chunk be read together.
const mostFetched = 64 * vector.BatchSize

func (o *referring) Changes(s *core.Step, emit core.Emitter) error {
	moved := *o.moves.In(s)
	if moved == nil {
		return o.topN.Changes(s, emit)
	}
	for _, at := range []core.Moment{core.Before, core.After} {
		wanted := newMoveBatch()
		err := moved[at].Replay(func(b *vector.Batch) error {
			wanted.Append(b)
			if wanted.Len < mostFetched {
				return nil
			}
			full := wanted
			wanted = newMoveBatch()
			return o.emitMoved(s, at, full, emit)
		})
		if err != nil {
			return err
		}
		if err := o.emitMoved(s, at, wanted, emit); err != nil {
			return err
		}
	}
	return nil
}

func newMoveBatch() *vector.Batch {
	return vector.EmptyBatch([]vector.Type{vector.Int8.Type(), vector.Int8.Type()})
}

func (o *referring) emitMoved(s *core.Step, at core.Moment, moved *vector.Batch, emit core.Emitter) error {
	if moved.Len == 0 {
		return nil
	}
	path, onlyKeys := o.rows, at == core.Before && s.RetractsByKey && o.keyRows != nil
	if onlyKeys {
		path = o.keyRows
	}
	return path.Lookup(s, at, &core.Probes{Count: moved.Len, Cols: moved.Cols[:1]}, func(b *vector.Batch, probeRows []int32) error {
		if onlyKeys {
			b = o.paddedWithNulls(b)
		}
		if o.node.TopN.Numbered {
			b = b.WithCols(append(slices.Clip(b.Cols), moved.Cols[1].Take(probeRows)))
		}
		if at == core.Before {
			b = b.Negated()
		}
		return emit(b)
	})
}

func (o *referring) paddedWithNulls(keyRows *vector.Batch) *vector.Batch {
	cols := make([]*vector.Vector, len(o.Types))
	nulls := vector.NewNulls(vector.Type{}, keyRows.Len)
	for col, t := range o.Types {
		cols[col] = nulls.As(t)
	}
	for i, col := range o.spec.ResultKey {
		cols[col] = keyRows.Cols[i]
	}
	return keyRows.WithCols(cols)
}

func (o *referring) Explain(x *core.Explainer) []core.Operator {
	o.describe(x)
	x.State("a reference to each row, in order", o.references)
	x.State("all rows in order, once many tie", o.tree)
	return []core.Operator{o.input}
}
