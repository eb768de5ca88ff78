package operators

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/keys"
	"github.com/deltaloom/deltaloom/internal/parallel"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
)

// grouper brings an aggregate's input together by group, and folds it into the
// state whenever work memory is full.
//
// Where groups repeat often it hashes. Otherwise a hash table would only add
// cache misses to the sort that the state needs anyway, so it sorts the rows.
type grouper struct {
	op      *aggregate
	step    *step
	members []*state.TreeWriter
	// rows counts the input since the last fold.
	rows   int
	folded bool

	// hashed is nil while sorting.
	hashed  *groupChange
	groups  keys.Set
	numbers []int32
	memo    wordMemo

	unsorted     []*vector.Batch
	unsortedSize int
}

// foldBytes is roughly what sorting and folding take for each group: its old and new state, and scratch.
func (o *aggregate) foldBytes() int { return 16*len(o.groups.types) + 48 }

const trialRows = 1 << 18

func (o *aggregate) advance(s *step) error {
	o.touched.in(s).done = true
	g := &grouper{op: o, step: s}
	o.groups.after(s)
	for _, set := range o.members {
		g.members = append(g.members, set.tree.after(s).NewWriter().Using(s.Workers))
	}
	if g.mustHash() {
		g.hashed = o.newGroupChange()
	}
	if s.isBuild() && len(o.keyTypes) == 0 {
		// A row that no call sees keeps the only group in existence.
		g.hash(-1, nil, oneRow)
	}
	for i, f := range o.feeds {
		if err := f.op.changes(s, func(b *vector.Batch) error { return g.add(i, b) }); err != nil {
			return err
		}
	}
	return g.fold()
}

func (g *grouper) mustHash() bool { return len(g.op.feeds) > 1 || len(g.op.keyTypes) == 0 }

func (g *grouper) add(feed int, b *vector.Batch) error {
	keyCols := vector.Pick(b.Cols, g.op.feeds[feed].keyCols)
	if err := g.writeMembers(feed, keyCols, b); err != nil {
		return err
	}
	if g.hashed == nil && g.rows == 0 && repeatsOften(keyCols, b.Len) {
		g.hashed = g.op.newGroupChange()
	}
	var size int
	if g.rows += b.Len; g.hashed != nil {
		g.hash(feed, keyCols, b)
		size = g.groups.MemorySize() + g.hashed.memorySize() + g.groups.Len()*g.op.foldBytes()
	} else {
		g.unsorted, g.unsortedSize = append(g.unsorted, b), g.unsortedSize+(g.op.foldBytes()+16*len(b.Cols))*b.Len
		for _, col := range b.Cols {
			g.unsortedSize += 2 * col.ValueBytes()
		}
		size = g.unsortedSize
	}
	// The first round is kept short, as it shows whether hashing would be better.
	if int64(size) < 4*g.step.workMem() && (g.hashed != nil || g.folded || g.rows < trialRows) {
		return nil
	}
	return g.fold()
}

// repeatsOften judges from a sample whether there are no more than a few thousand groups.
func repeatsOften(keyCols []*vector.Vector, n int) bool {
	const sample = 512
	if n < 2*sample {
		return false
	}
	var seen keys.Set
	seen.Add(keys.Of(sample, (&vector.Batch{Cols: keyCols, Len: n}).Slice(0, sample).Cols...), make([]int32, sample))
	return 20*seen.Len() < 19*sample
}

func (g *grouper) writeMembers(feed int, keyCols []*vector.Vector, b *vector.Batch) error {
	for i, set := range g.op.members {
		if set.feed != feed {
			continue
		}
		rows := rowsWhere(b.Len, func(row int) bool {
			return (set.filter == nil || b.Cols[*set.filter].Words[row] != 0) && (!set.SkipsNulls || !b.Cols[set.cols[0]].IsNull(row))
		})
		members := b.Select(set.cols).Keep(rows)
		if err := g.members[i].Write(set.Keys(b.WithCols(keyCols).Keep(rows).Cols, members), members); err != nil {
			return err
		}
	}
	return nil
}

func (g *grouper) hash(feed int, keyCols []*vector.Vector, b *vector.Batch) {
	g.numbers = slices.Grow(g.numbers[:0], b.Len)[:b.Len]
	if !g.memo.number(keyCols, g.numbers, g.number) {
		g.number(keyCols, g.numbers)
	}
	g.hashed.add(feed, g.numbers, b)
}

// number writes the group of each row to numbers.
func (g *grouper) number(keyCols []*vector.Vector, numbers []int32) {
	g.hashed.open(keyCols, g.groups.Add(keys.Of(len(numbers), keyCols...), numbers))
}

// wordMemo speeds up grouping by one text column whose values share their bytes,
// as after a join or from a dictionary: rows with the same word are in the same group.
type wordMemo struct {
	data   []byte
	words  keys.Set
	groups []int32
}

// number is false if the memo does not apply. It calls slow only for words that it has not met.
func (m *wordMemo) number(keyCols []*vector.Vector, numbers []int32, slow func([]*vector.Vector, []int32)) bool {
	if len(keyCols) != 1 || 2*len(keyCols[0].Data) >= keyCols[0].ValueBytes() {
		return false
	}
	col := keyCols[0]
	if !vector.SameBuffer(col.Data, m.data) {
		*m = wordMemo{data: col.Data}
	}
	words := &vector.Vector{Type: vector.Int8.Type(), Words: col.Words, Nulls: col.Nulls}
	if firsts := m.words.Add(keys.Of(len(numbers), words), numbers); len(firsts) > 0 {
		groups := make([]int32, len(firsts))
		slow([]*vector.Vector{col.Take(firsts)}, groups)
		m.groups = append(m.groups, groups...)
	}
	for i, number := range numbers {
		numbers[i] = m.groups[number]
	}
	return true
}

// fold merges what has been gathered into the stored groups.
func (g *grouper) fold() (err error) {
	o, s := g.op, g.step
	for i, set := range o.members {
		if s.trees[set.tree.index], err = g.members[i].Finish(); err != nil {
			return err
		}
	}
	var round []foldedGroups
	if g.groups.Len() > 0 {
		round, err = g.foldHashed()
	} else if len(g.unsorted) > 0 {
		round, err = g.foldSorted()
	}
	if err != nil || round == nil {
		return err
	}
	parts, groups := make([]state.Entries, len(round)), 0
	for i, f := range round {
		parts[i], groups = state.Entries{Keys: f.keys, Rows: f.current}, groups+f.keys.Len()
		s.Stats.RowsRead += f.membersRead
	}
	if s.trees[o.groups.index], err = o.groups.after(s).Put(parts...); err != nil {
		return err
	}
	repeated := g.rows >= 2*groups
	if *g = (grouper{op: o, step: s, members: g.members, folded: true}); repeated || g.mustHash() {
		g.hashed = o.newGroupChange()
	}
	if s.isBuild() {
		return nil
	}
	s.Stats.RowsRead += int64(groups)
	return o.touched.in(s).add(s, round)
}

func (g *grouper) foldHashed() ([]foldedGroups, error) {
	sorted, order := g.groups.Keys.Sorted()
	round := make([]foldedGroups, parallel.Parts(len(order), g.step.Workers))
	return round, parallel.Do(len(round), func(part int) (err error) {
		from, to := part*len(order)/len(round), (part+1)*len(order)/len(round)
		round[part], err = g.hashed.fold(g.step, sorted.Slice(from, to), order[from:to])
		return err
	})
}

func (g *grouper) foldSorted() ([]foldedGroups, error) {
	o, all := g.op, vector.ConcatSharedBatches(g.unsorted...)
	g.unsorted = nil
	keyCols := vector.Pick(all.Cols, o.feeds[0].keyCols)
	unsorted := keys.Of(all.Len, keyCols...)
	ranges := unsorted.Partition(parallel.Parts(all.Len, g.step.Workers))
	round := make([]foldedGroups, len(ranges))
	return round, parallel.Do(len(round), func(part int) (err error) {
		order := ranges[part]
		unsorted.Sort(order)
		sorted, numbers := unsorted.Take(order), make([]int32, len(order))
		starts := make([]int32, 1, len(order))
		for i := 1; i < len(order); i++ {
			if !sorted.Equal(i, i-1) {
				starts = append(starts, int32(i))
			}
			numbers[i] = int32(len(starts) - 1)
		}
		change := o.newGroupChange()
		change.open(keyCols, vector.Pick(order, starts))
		change.add(0, numbers, o.callInputs(all, order))
		round[part], err = change.fold(g.step, sorted.Take(starts), vector.Sequence(len(starts)))
		return err
	})
}

// callInputs returns the given rows of b, with only the columns that calls read filled in.
func (o *aggregate) callInputs(b *vector.Batch, rows []int32) *vector.Batch {
	out := b.WithCols(nil).Take(rows).WithCols(make([]*vector.Vector, len(b.Cols)))
	take := func(col int) {
		if out.Cols[col] == nil {
			out.Cols[col] = b.Cols[col].Take(rows)
		}
	}
	for _, c := range o.calls {
		for _, col := range c.cols {
			take(col)
		}
		if c.filter != nil {
			take(*c.filter)
		}
	}
	return out
}
