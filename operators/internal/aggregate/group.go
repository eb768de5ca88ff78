package aggregate

import (
	"runtime"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/support/parallel"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

// grouper brings an aggregate's input together by group, and folds it into the
// state whenever work memory is full.
//
// Where groups repeat often it hashes. Otherwise a hash table would only add
// cache misses to the sort that the state needs anyway, so it sorts the rows.
type grouper struct {
	op      *Aggregate
	step    *core.Step
	members []*state.TreeWriter
	// rows counts the input since the last fold.
	rows   int
	folded bool
	// hasUnlisted is set once a fold has left out a list.
	hasUnlisted bool
	memory      state.Hold

	// hashers is empty while sorting. A build has one for each core, and any other step just one.
	hashers []*hasher
	// waiting holds the rows that are not hashed or sorted yet, and waitingSize what they will take.
	waiting     []fedRows
	waitingSize int
}

// foldBytes is roughly what sorting and folding take for each group: its old and new state, and scratch.
func (o *Aggregate) foldBytes() int { return 16*len(o.Groups.Types) + 48 }

const (
	trialRows         = 1 << 18
	batchesPerHandOff = 48
	// valueCopies is how often sorting and folding hold the bytes of a value at once.
	valueCopies = 3
)

func (o *Aggregate) Advance(s *core.Step) error {
	o.touched.In(s).done = true
	g := &grouper{op: o, step: s}
	o.Groups.After(s)
	for _, set := range o.members {
		g.members = append(g.members, set.tree.After(s).NewWriter().In(s.Work).Using(s.Workers))
	}
	if g.mustHash() {
		g.startHashing()
	}
	if s.IsBuild() && len(o.keyTypes) == 0 {
		// A row that no call sees keeps the only group in existence.
		g.hashers[0].add([]fedRows{{feed: -1, rows: core.OneRow}})
	}
	for i, f := range o.feeds {
		if err := f.op.Changes(s, func(b *vector.Batch) error { return g.add(i, b) }); err != nil {
			return err
		}
	}
	listBytes := vector.BatchBytes
	if g.folded {
		listBytes = 0
	}
	if err := g.fold(listBytes); err != nil {
		return err
	}
	if g.hasUnlisted {
		if err := o.listAll(s); err != nil {
			return err
		}
	}
	for _, set := range o.members {
		set.tree.After(s).Discard() // if it is a query's
	}
	return nil
}

func (g *grouper) mustHash() bool { return len(g.op.feeds) > 1 || len(g.op.keyTypes) == 0 }

func (g *grouper) add(feed int, b *vector.Batch) error {
	keyCols := vector.Pick(b.Cols, g.op.feeds[feed].keyCols)
	if err := g.writeMembers(feed, keyCols, b); err != nil {
		return err
	}
	if len(g.hashers) == 0 && g.rows == 0 && repeatsOften(keyCols, b.Len) {
		g.startHashing()
	}
	if len(g.hashers) != 1 {
		b = b.Trimmed()
	}
	g.rows, g.waiting = g.rows+b.Len, append(g.waiting, fedRows{feed: feed, rows: b})
	g.waitingSize += (g.op.foldBytes() + 16*len(b.Cols)) * b.Len
	for _, col := range b.Cols {
		g.waitingSize += valueCopies * col.ValueBytes()
	}
	limit := 4 * g.step.WorkBytes()
	g.step.Stats.NotePeak(core.GroupMemory, int64(g.waitingSize))
	hasRoom := g.step.Work.Resize(&g.memory, int64(g.waitingSize)+g.hashedSize())
	if len(g.hashers) == 0 {
		// The first round is kept short, as it shows whether hashing would be better.
		if hasRoom && int64(g.waitingSize) < limit && (g.folded || g.rows < trialRows) {
			return nil
		}
		return g.fold(0)
	}
	if hasRoom && len(g.hashers) > 1 && len(g.waiting) < batchesPerHandOff*len(g.hashers) && int64(g.waitingSize) < limit/2 {
		return nil
	}
	if err := g.hashWaiting(); err != nil {
		return err
	}
	size := g.hashedSize()
	g.step.Stats.NotePeak(core.GroupMemory, size)
	if g.step.Work.Resize(&g.memory, size) && size < limit {
		return nil
	}
	return g.fold(0)
}

// hashedSize is what the hashers hold, and what folding them will take.
func (g *grouper) hashedSize() (size int64) {
	for _, h := range g.hashers {
		size += int64(h.groups.MemorySize() + 4*len(h.dense.groups) + h.change.memorySize() + h.groups.Len()*g.op.foldBytes())
		if tails := h.groups.Keys.Tails; tails != nil {
			size += int64((valueCopies - 1) * len(tails.Data))
		}
	}
	return size
}

func (g *grouper) startHashing() {
	for len(g.hashers) == 0 || g.step.IsBuild() && len(g.hashers) < min(g.step.Workers, runtime.GOMAXPROCS(0)) {
		g.hashers = append(g.hashers, &hasher{change: g.op.newGroupChange()})
	}
}

func (g *grouper) hashWaiting() error {
	waiting, rows := g.waiting, 0
	for _, w := range waiting {
		rows += w.rows.Len
	}
	g.waiting, g.waitingSize = nil, 0
	parts := parallel.Parts(rows, len(g.hashers))
	return parallel.Do(parts, func(part int) error {
		g.hashers[part].add(waiting[part*len(waiting)/parts : (part+1)*len(waiting)/parts])
		return nil
	})
}

// repeatsOften estimates from a sample whether there are no more than a few thousand groups.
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
		rows := core.RowsWhere(b.Len, func(row int) bool {
			passes := set.filter == nil || b.Cols[*set.filter].Words[row] != 0
			return passes && (!set.SkipsNulls || !b.Cols[set.cols[0]].IsNull(row))
		})
		members := b.Select(set.cols).Keep(rows)
		if err := g.members[i].Write(set.Keys(b.WithCols(keyCols).Keep(rows).Cols, members), members); err != nil {
			return err
		}
	}
	return nil
}

// fold merges what has been gathered into the stored groups. It makes lists of about listBytes, and leaves out the rest.
func (g *grouper) fold(listBytes int) (err error) {
	o, s := g.op, g.step
	for i, set := range o.members {
		if s.Trees[set.tree.Index], err = g.members[i].Finish(); err != nil {
			return err
		}
	}
	groups := 0
	store := func(round []foldedGroups, err error) error {
		for ; err == nil && len(round) > 0; round, err = foldRest(round) {
			for _, f := range round {
				groups += f.keys.Len()
			}
			if err := g.store(round); err != nil {
				return err
			}
		}
		return err
	}
	if len(g.hashers) > 0 {
		err = g.hashWaiting()
	} else if len(g.waiting) > 0 {
		err = store(g.foldSorted(listBytes))
	}
	for _, h := range g.hashers {
		if err == nil && h.groups.Len() > 0 {
			err = store(h.fold(s, listBytes))
		}
	}
	repeated := g.rows >= 2*groups
	s.Work.Resize(&g.memory, 0)
	*g = grouper{op: o, step: s, members: g.members, folded: true, hasUnlisted: g.hasUnlisted}
	if repeated || g.mustHash() {
		g.startHashing()
	}
	return err
}

// foldRest folds more of the groups that a round has left over.
func foldRest(round []foldedGroups) (next []foldedGroups, _ error) {
	for _, f := range round {
		if f.rest == nil {
			continue
		}
		more, err := f.rest()
		if err != nil {
			return nil, err
		}
		next = append(next, more)
	}
	return next, nil
}

func (g *grouper) store(round []foldedGroups) error {
	o, s := g.op, g.step
	parts := make([]state.Entries, len(round))
	for i, f := range round {
		parts[i] = state.Entries{Keys: f.keys, Rows: f.current}
		g.hasUnlisted = g.hasUnlisted || f.hasUnlisted
		s.Stats.RowsRead += f.membersRead
		if !s.IsBuild() {
			s.Stats.RowsRead += int64(f.keys.Len())
		}
	}
	tree, err := o.Groups.After(s).Put(parts...)
	if err != nil {
		return err
	}
	o.Groups.Set(s, tree)
	if s.IsBuild() {
		return nil
	}
	return o.touched.In(s).add(s, round)
}

func (g *grouper) foldSorted(listBytes int) ([]foldedGroups, error) {
	batches := make([]*vector.Batch, len(g.waiting))
	for i, w := range g.waiting {
		batches[i] = w.rows
	}
	o, all := g.op, vector.ConcatSharedBatches(batches...)
	g.waiting = nil
	keyCols := vector.Pick(all.Cols, o.feeds[0].keyCols)
	unsorted := keys.Of(all.Len, keyCols...)
	ranges := unsorted.Partition(parallel.Parts(all.Len, g.step.Workers))
	if last := len(ranges) - 1; last > 0 {
		ranges = append(ranges[:last], unsorted.SplitOffHighest(ranges[last])...)
	}
	round := make([]foldedGroups, len(ranges))
	return round, parallel.Do(len(round), func(part int) (err error) {
		order := ranges[part]
		unsorted := unsorted.Only(order)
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
		change.add(fedRows{rows: o.callInputs(all, order), numbers: numbers})
		round[part], err = change.fold(g.step, sorted.Take(starts), vector.Sequence(len(starts)), listBytes)
		return err
	})
}

// callInputs returns the given rows of b, with only the columns that calls read filled in.
func (o *Aggregate) callInputs(b *vector.Batch, rows []int32) *vector.Batch {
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
