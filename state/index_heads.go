package state

import (
	"context"
	"errors"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// The first eight bytes of a uuid's key nearly always tell it from all others, and the row has the rest. So a
// unique index on a uuid is abbreviated: it keeps only the heads, which halves it and makes it as quick to sort
// and merge as one on an integer. It is still in order, and readers settle ties by the rows. If many rows come to
// share a head, as uuids made from a counter do, it is built once more with whole keys, and stays so.

// crowd is the most live rows that may share a head.
const crowd = 8

var errCrowded = errors.New("too many keys start alike")

var nullUUIDHead = keys.UUIDHeads(vector.NewNulls(vector.UUID.Type(), 1))[0]

func (t *Table) canAbbreviate(spec IndexSpec) bool {
	return spec.Unique && len(spec.Slots) == 1 && t.types[spec.Slots[0]].Kind == vector.UUID
}

// entryKeys returns what the tree has for n rows with the given key columns.
func (x *index) entryKeys(n int, cols []*vector.Vector) keys.Keys {
	if x.abbreviated {
		return keys.Keys{Heads: keys.UUIDHeads(cols[0])}
	}
	return keys.Of(n, cols...)
}

// entrySpan returns a span of the tree that has every key in span.
func (x *index) entrySpan(span KeySpan) KeySpan {
	if x.abbreviated {
		span.From.Tail = nil
	}
	return span
}

// checkHeads is checkUnique for an abbreviated index, and may return errCrowded. Trusted rows are compared only with each other.
func (t *Table) checkHeads(x *index, sorted keys.Keys, ids []int64, trusted bool) error {
	heads, rows := sorted.Heads, locator{table: t}
	// tied has the live rows of each head that has several entries, under the head's first position.
	tied := map[int][]int64{}
	add := func(first int, id int64) error {
		if _, live := rows.find(id); !live {
			return rows.err
		}
		tied[first] = append(tied[first], id)
		err := t.requireDistinct(x, tied[first])
		if err == nil && len(tied[first]) > crowd {
			return errCrowded
		}
		return err
	}
	for first, i := 0, 1; i < len(heads); i++ {
		if heads[i] != heads[first] || heads[i] == nullUUIDHead {
			first = i
			continue
		}
		if i == first+1 {
			tied[first] = []int64{ids[first]}
		}
		if err := add(first, ids[i]); err != nil {
			return err
		}
	}
	if trusted {
		return nil
	}
	return x.probe(sorted, func(i int, id int64) (bool, error) {
		if heads[i] == nullUUIDHead || i > 0 && heads[i] == heads[i-1] {
			return false, nil
		}
		if _, live := rows.find(id); !live {
			return true, rows.err
		}
		if tied[i] == nil {
			tied[i] = []int64{ids[i]}
		}
		return true, add(i, id)
	})
}

// requireDistinct fails if the last of some live rows has the key of another, unless that has a NULL.
func (t *Table) requireDistinct(x *index, ids []int64) error {
	if len(ids) < 2 {
		return nil
	}
	rows := locator{table: t}
	var last *vector.Batch
	for _, id := range slices.Backward(ids) {
		position, live := rows.find(id)
		if !live {
			continue
		}
		key, err := t.read(rows.chunk, x.Slots, position, position+1, nil)
		switch {
		case err != nil || slices.ContainsFunc(key.Cols, func(v *vector.Vector) bool { return v.IsNull(0) }):
			return err
		case last == nil:
			last = key
		case keys.Of(1, key.Cols...).At(0).Compare(keys.Of(1, last.Cols...).At(0)) == 0:
			return &DuplicateKeyError{Slots: x.Slots, Key: key}
		}
	}
	return rows.err
}

// spellOut builds x with whole keys, for the rows with ids below end.
func (t *Table) spellOut(x *index, end int64, trusted bool) error {
	x.tree, x.abbreviated = t.store.newIndexTree(), false
	return t.indexSpan(context.Background(), x, Span{Until: end}, trusted)
}

// lookupByHeads is lookup for an abbreviated index.
func (t *Table) lookupByHeads(x *index, probes keys.Keys, slots []int, emit func(*vector.Batch, []int32) error) error {
	read, at := slots, slices.Index(slots, x.Slots[0])
	if at < 0 {
		read, at = append(slices.Clip(slots), x.Slots[0]), len(slots)
	}
	return t.lookup(x, keys.Keys{Heads: probes.Heads}, read, func(b *vector.Batch, owners []int32) error {
		found, kept := keys.Of(b.Len, b.Cols[at]), make([]int32, 0, b.Len)
		for i, owner := range owners {
			if string(found.Tail(i)) == string(probes.Tail(int(owner))) {
				kept = append(kept, int32(i))
			}
		}
		b = b.WithCols(b.Cols[:len(slots)])
		switch len(kept) {
		case 0:
			return nil
		case b.Len:
			return emit(b, owners)
		}
		return emit(b.Take(kept), vector.Pick(owners, kept))
	})
}
