package access

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

// A sort with a limit needs only the first rows, and an index or a tree of groups may have them at one end.
// The scan then passes its rows on in stretches, each wholly before the next in the sort's order, until the
// sort is missing no more. The sort still sorts what it gets, so the key need only begin as its order does:
// a stretch goes on through the rows that tie on that much. Filters in between just make the walk longer.

// Missing is where the sort above counts the rows that it still needs. It is 0 if it needs them all.
func (o *Scan) Missing(s *core.Step) *int64 { return o.missing.In(s) }

func (o *Scan) isLimited(s *core.Step) bool { return o.order != nil && *o.missing.In(s) > 0 }

// orderedWalk is a way through a key in a sort's order.
type orderedWalk struct {
	keySlots []int
	spans    []state.KeySpan
	backward bool
	// ties is how many leading slots are fixed or in that order. It is 0 if the key does not serve.
	ties int
}

func (o *Scan) walkOn(keySlots []int, r restriction) orderedWalk {
	slots, allowed := o.node.Scan.Slots, r.spanOn(keySlots)
	fixed := len(allowed.prefix)
	order := slices.DeleteFunc(slices.Clone(o.order), func(key plan.SortKey) bool { return slices.Contains(keySlots[:fixed], slots[key.Column]) })
	w := orderedWalk{keySlots: keySlots, spans: []state.KeySpan{allowed.KeySpan}}
	for i, key := range order[:min(len(order), len(keySlots)-fixed)] {
		if keySlots[fixed+i] != slots[key.Column] || i > 0 && (key.Descending != w.backward || key.NullsFirst != key.Descending) {
			break
		}
		w.ties, w.backward = fixed+i+1, key.Descending
	}
	if w.ties == 0 || order[0].NullsFirst == w.backward {
		return w
	}
	// Keys have NULL at their high end.
	null := allowed.keyWith(vector.NewNulls(o.node.Columns[order[0].Column].Type, 1))
	w.spans = []state.KeySpan{allowed.Within(state.KeySpan{Until: null}), allowed.Within(state.KeySpan{From: null, Until: state.End})}
	if order[0].NullsFirst {
		slices.Reverse(w.spans)
	}
	return w
}

func (o *Scan) walkOfIndex(t *state.Table, r restriction) (best orderedWalk) {
	for _, index := range t.Indexes() {
		if walk := o.walkOn(index.Slots, r); walk.ties > best.ties {
			best = walk
		}
	}
	return best
}

// readFirst walks an index for as long as that has cost less than another path, by which it then reads the rest.
func (o *Scan) readFirst(s *core.Step, t *state.Table, order orderedWalk, other tablePath, r restriction, slots []int, emit core.Emitter) error {
	o.profile.noteWalk(order)
	var ids []int64
	noting := func(b *vector.Batch) error {
		ids = append(ids, b.Cols[len(slots)].Words...)
		return emit(b.WithCols(b.Cols[:len(slots)]))
	}
	missing, withID := o.missing.In(s), withRowID(slots)
	stretch := state.Stretch{Rows: int(*missing), Ties: order.ties, MostSteps: min(other.cost+1, mostHeldIDs)}
	for _, span := range order.spans {
		walk := t.Walk(order.keySlots, span, order.backward)
		for isDone := false; !isDone; isDone, stretch.Rows = walk.IsDone(), min(2*stretch.Rows, vector.BatchSize) {
			if err := walk.Next(stretch, withID, noting); err != nil {
				return err
			}
			if walk.Steps >= stretch.MostSteps {
				var seen roaring64.Bitmap
				for _, id := range ids {
					seen.Add(uint64(id))
				}
				return other.read(t, withID, r, leavingOut(&seen, emit))
			}
			if *missing <= 0 {
				return nil
			}
		}
	}
	return nil
}
