package state

import (
	"context"
	"errors"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// probe visits the id of every entry that starts with one of the sorted probes.
// If found returns false, it may move on to the next probe in that run.
func (x *index) probe(probes keys.Keys, found func(probe int, id int64) (more bool, err error)) error {
	positions := vector.Sequence(probes.Len())
	for _, r := range slices.Backward(x.tree.runs) {
		err := r.eachPage(probes, positions, func(v visit) (goesOn bool, err error) {
			content, row := v.content.unpackedFor(len(v.wanted)), 0
			if probes.Tails == nil && content.isCoveredBy(len(v.wanted)) {
				return walk(probes.Heads, v.wanted, content.keys.Heads, content.cols[0].Slice(0, content.count).Words, found)
			}
			for _, i := range v.wanted {
				key, more := probes.At(int(i)), true
				row = content.search(row, key)
				for match := row; more && match < content.count; match++ {
					if more = content.startsWith(match, key); more {
						if more, err = found(int(i), content.cols[0].Word(match)); err != nil {
							return false, err
						}
					}
				}
				goesOn = goesOn || more
			}
			return goesOn, nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// walk is probe within one page, for probes that are many and have no tails.
func walk(probes []uint64, wanted []int32, heads []uint64, ids []int64, found func(int, int64) (bool, error)) (goesOn bool, err error) {
	row := 0
	for _, i := range wanted {
		for row < len(heads) && heads[row] < probes[i] {
			row++
		}
		match, more := row, true
		for ; more && match < len(heads) && heads[match] == probes[i]; match++ {
			if more, err = found(int(i), ids[match]); err != nil {
				return false, err
			}
		}
		goesOn = goesOn || more && match == len(heads)
	}
	return goesOn, nil
}

// Lookup passes on the rows whose keySlots have one of the probes as their key,
// in no particular order, each with the number of its probe.
func (t *Table) Lookup(keySlots []int, probes keys.Keys, slots []int, emit func(rows *vector.Batch, owners []int32) error) error {
	x := t.indexOn(keySlots)
	if x == nil {
		return sqlerr.New(sqlerr.Internal, "no index on slots %v", keySlots)
	}
	if x.abbreviated {
		return t.lookupByHeads(x, probes, slots, emit)
	}
	return t.lookup(x, probes, slots, emit)
}

func (t *Table) lookup(x *index, probes keys.Keys, slots []int, emit func(*vector.Batch, []int32) error) error {
	// Fetching many rows at once lets those of one chunk be read together.
	const fetchSize = 64 * vector.BatchSize
	sorted, order := probes.Sorted()
	ids, owners := make([]int64, 0, len(order)), make([]int32, 0, len(order))
	err := x.probe(sorted, func(probe int, id int64) (bool, error) {
		if ids, owners = append(ids, id), append(owners, order[probe]); len(ids) < fetchSize {
			return true, nil
		}
		err := t.fetch(ids, owners, slots, emit)
		ids, owners = ids[:0], owners[:0]
		return true, err
	})
	if err != nil || len(ids) == 0 {
		return err
	}
	return t.fetch(ids, owners, slots, emit)
}

// ErrRowMissing reports a row that the table does not hold, or holds too few copies of.
var ErrRowMissing = errors.New("the row is not in the table")

// Locate returns the ids of distinct rows that are identical to rows. Without a
// unique index it reads the whole table.
func (t *Table) Locate(rows *vector.Batch) ([]int64, error) {
	work := t.store.NewWorkspace(context.Background())
	defer work.Close()
	m, err := t.NewMatcher(work)
	if err != nil {
		return nil, err
	}
	ids, err := m.Claim(rows)
	if err == nil && slices.Contains(ids, -1) {
		return nil, ErrRowMissing
	}
	return ids, err
}

// Matcher pairs rows with identical rows of a table, using each of those once.
type Matcher struct {
	table   *Table
	index   *index
	claimed *roaring64.Bitmap
}

// NewMatcher returns a matcher with nothing claimed, which lasts as long as work.
func (t *Table) NewMatcher(work *Workspace) (*Matcher, error) {
	m := &Matcher{table: t, index: &index{}, claimed: roaring64.New()}
	if at := slices.IndexFunc(t.indexes, func(x index) bool { return x.pinned || x.Unique }); at >= 0 {
		m.index = &t.indexes[at]
		return m, nil
	}
	m.index.tree = work.NewTree(Keep, indexTypes)
	return m, t.indexSpan(work.ctx, m.index, t.Span(nil), false)
}

// Claim returns, for each row, the id of an identical unclaimed row, or -1.
func (m *Matcher) Claim(rows *vector.Batch) ([]int64, error) {
	ids := slices.Repeat([]int64{-1}, rows.Len)
	// Rows with one key are probed once, and served from a list, so that many copies cost linear time.
	var distinct keys.Set
	groups := make([]int32, rows.Len)
	distinct.Add(m.index.keysOf(rows), groups)
	waiting := make([][]int32, distinct.Len())
	for row, group := range groups {
		waiting[group] = append(waiting[group], int32(row))
	}
	// The first round takes only as many candidates as there are rows. It falls
	// short only if different rows share a key, and the second then takes all.
	for _, exhaustive := range []bool{false, true} {
		candidates, owners, cutShort, err := m.candidates(distinct.Keys, waiting, exhaustive)
		if err != nil {
			return nil, err
		}
		err = m.table.fetch(candidates, owners, append(m.table.Slots(), RowID), func(found *vector.Batch, owners []int32) error {
			for i, group := range owners {
				list := waiting[group]
				if at := slices.IndexFunc(list, func(row int32) bool { return identicalRows(rows, int(row), found, i) }); at >= 0 {
					id := found.Cols[len(rows.Cols)].Words[i]
					m.claimed.Add(uint64(id))
					ids[list[at]], list[at] = id, list[0]
					waiting[group] = list[1:]
				}
			}
			return nil
		})
		if err != nil || !cutShort || !slices.Contains(ids, -1) {
			return ids, err
		}
	}
	return ids, nil
}

func (m *Matcher) candidates(k keys.Keys, waiting [][]int32, exhaustive bool) (ids []int64, owners []int32, cutShort bool, err error) {
	sorted, order := k.Sorted()
	taken, rows := make([]int, len(order)), locator{table: m.table}
	err = m.index.probe(sorted, func(probe int, id int64) (bool, error) {
		group := order[probe]
		if wanted := len(waiting[group]); wanted == 0 || taken[group] == wanted && !exhaustive {
			cutShort = true
			return false, nil
		}
		if _, live := rows.find(id); live && !m.claimed.Contains(uint64(id)) {
			ids, owners = append(ids, id), append(owners, group)
			taken[group]++
		}
		return true, rows.err
	})
	return ids, owners, cutShort, err
}

func identicalRows(a *vector.Batch, i int, b *vector.Batch, j int) bool {
	for col := range a.Cols {
		if !vector.Identical(a.Cols[col], i, b.Cols[col], j) {
			return false
		}
	}
	return true
}

// IsKeyed reports whether the table has a locator on a unique key.
func (m *Matcher) IsKeyed() bool { return m.index.pinned && len(m.index.Slots) > 0 }

// Needs returns the slots that ClaimPresent must be given: a locator's unique key, or else all.
func (m *Matcher) Needs() []int {
	if m.IsKeyed() {
		return m.index.Slots
	}
	return m.table.Slots()
}

// withKeys returns the ids of the rows that have one of the given distinct keys, if the matcher IsKeyed.
func (m *Matcher) withKeys(wanted *vector.Batch) ([]int64, error) {
	ids, stored := make([]int64, 0, wanted.Len), locator{table: m.table}
	sorted, _ := keys.Of(wanted.Len, wanted.Cols...).Sorted()
	err := m.index.probe(sorted, func(_ int, id int64) (bool, error) {
		if _, live := stored.find(id); live {
			ids = append(ids, id)
		}
		return true, stored.err
	})
	return ids, err
}

// ClaimPresent is Claim for rows that the table is known to hold, in no particular
// order. They have the columns that Needs lists. It returns ErrRowMissing if one is absent.
func (m *Matcher) ClaimPresent(rows *vector.Batch) (ids []int64, err error) {
	if m.IsKeyed() {
		ids, err = m.withKeys(rows)
	} else {
		ids, err = m.Claim(rows)
	}
	if err == nil && (len(ids) != rows.Len || slices.Contains(ids, -1)) {
		err = ErrRowMissing
	}
	return ids, err
}

// Unclaimed passes on the ids of the rows that Claim has not returned.
func (m *Matcher) Unclaimed(emit func(ids []int64) error) error {
	return m.table.Scan([]int{RowID}, nil, func(b *vector.Batch) error {
		return emit(slices.DeleteFunc(slices.Clone(b.Cols[0].Words), func(id int64) bool { return m.claimed.Contains(uint64(id)) }))
	})
}
