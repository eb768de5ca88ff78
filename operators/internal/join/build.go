package join

import (
	"iter"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

// build joins everything. It hashes the right side if that fits in memory, and
// otherwise sorts both sides on disk and hashes one range of keys at a time.
func (o *join) build(s *core.Step, emit core.Emitter) error {
	morsels, err := core.Divide(s, o)
	switch {
	case err != nil:
		return err
	case morsels.Count > 0:
		return morsels.InOrder(s, emit)
	}
	rights, err := o.readRight(s)
	if err != nil {
		return err
	}
	*o.rights.In(s) = nil
	defer rights.held.release(s)
	out := func(b *vector.Batch, _ []int32) error { return b.Split(emit) }
	if rights.sorted != nil {
		return o.buildSorted(s, rights.sorted, out)
	}
	return o.buildAgainst(s, rights.table, func(emit core.Emitter) error { return o.sides[left].op.Changes(s, emit) }, out)
}

// builtRight is all rows of the right side, in table or else in sorted.
type builtRight struct {
	held   hashInput
	table  *hashTable
	sorted *state.TreeWriter
}

// readRight reads the right side, unless it has been read and not yet used.
func (o *join) readRight(s *core.Step) (*builtRight, error) {
	if r := *o.rights.In(s); r != nil {
		return r, nil
	}
	r := &builtRight{held: hashInput{types: o.sides[right].node.Types(), keys: o.sides[right].keys}}
	write := func(part *vector.Batch) error { return o.writeByKey(r.sorted, right, part) }
	err := o.sides[right].op.Changes(s, func(b *vector.Batch) error {
		if r.sorted != nil {
			return b.Split(write)
		}
		r.held.add(b)
		if !r.held.outgrows(s) {
			return nil
		}
		r.sorted = s.NewSorter(state.Keep, r.held.types)
		return r.held.drain(s, write)
	})
	if err != nil {
		r.held.release(s)
		return nil, err
	}
	if r.sorted == nil {
		r.table = o.newHashTable(right, r.held.all())
	}
	*o.rights.In(s) = r
	return r, nil
}

func (o *join) writeByKey(w *state.TreeWriter, d int, b *vector.Batch) error {
	return w.Write(keys.Of(b.Len, vector.Pick(b.Cols, o.sides[d].keys)...), b)
}

// buildAgainst joins a table of right rows with all the left rows that could match them.
func (o *join) buildAgainst(s *core.Step, table *hashTable, lefts func(core.Emitter) error, out core.FoundFunc) error {
	if !o.testsForMatch(right) {
		return lefts(func(b *vector.Batch) error { return o.probe(s, left, b, table, out) })
	}
	return o.pairBlock(s, table, lefts, out, func(b *vector.Batch, matched []bool) error {
		return o.emitUnpaired(left, b, nil, matched, out)
	})
}

// pairBlock passes on the output for a block of right rows, except for unpaired left
// rows: it tells noteMatches which of those have a match in the block.
func (o *join) pairBlock(
	s *core.Step, block *hashTable, lefts func(core.Emitter) error, out core.FoundFunc,
	noteMatches func(*vector.Batch, []bool) error,
) error {
	rights := block.rows
	rightMatched := make([]bool, rights.Len)
	err := lefts(func(b *vector.Batch) (err error) {
		matched := make([]bool, b.Len)
		if !o.returnsPairs() {
			matched, err = o.hasMatch(s, left, b, block)
		} else {
			err = o.eachPair(s, left, b, block, func(p pairs) error {
				p.sides[left].mark(matched)
				p.sides[right].mark(rightMatched)
				joined, err := o.output(p)
				if err != nil {
					return err
				}
				return out(joined, nil)
			})
		}
		if err != nil {
			return err
		}
		return noteMatches(b, matched)
	})
	for from := 0; err == nil && o.testsForMatch(right) && from < rights.Len; from += vector.BatchSize {
		to := min(from+vector.BatchSize, rights.Len)
		err = o.emitUnpaired(right, rights.Slice(from, to), nil, rightMatched[from:to], out)
	}
	return err
}

// skewedKey joins a key whose right rows do not fit in memory, a block of them at a time.
type skewedKey struct {
	lefts core.Spool
	// matched has the positions in lefts of the rows that some block has matched.
	matched roaring64.Bitmap
}

func (o *join) joinBlock(s *core.Step, c *skewedKey, rights *vector.Batch, out core.FoundFunc) error {
	position := uint64(0)
	return o.pairBlock(s, o.newHashTable(right, rights), c.lefts.Replay, out, func(b *vector.Batch, matched []bool) error {
		for i, has := range matched {
			if has && o.testsForMatch(left) {
				c.matched.Add(position + uint64(i))
			}
		}
		position += uint64(b.Len)
		return s.CheckInterrupt()
	})
}

// joinLastBlock also passes on the unpaired left rows.
func (o *join) joinLastBlock(s *core.Step, c *skewedKey, rights *vector.Batch, out core.FoundFunc) error {
	if err := o.joinBlock(s, c, rights, out); err != nil || !o.testsForMatch(left) {
		return err
	}
	position := uint64(0)
	return c.lefts.Replay(func(b *vector.Batch) error {
		matched := make([]bool, b.Len)
		for i := range matched {
			matched[i], position = c.matched.Contains(position), position+1
		}
		return o.emitUnpaired(left, b, nil, matched, out)
	})
}

func (o *join) buildSorted(s *core.Step, rightWriter *state.TreeWriter, out core.FoundFunc) error {
	rights, err := rightWriter.Finish()
	if err != nil {
		return err
	}
	leftWriter := s.NewSorter(state.Keep, o.sides[left].node.Types())
	if err := o.sides[left].op.Changes(s, func(b *vector.Batch) error { return o.writeByKey(leftWriter, left, b) }); err != nil {
		return err
	}
	leftTree, err := leftWriter.Finish()
	if err != nil {
		return err
	}
	defer rights.Discard()
	defer leftTree.Discard()
	lefts := newTreeReader(leftTree)
	defer lefts.stop()
	held := hashInput{types: o.sides[right].node.Types(), keys: o.sides[right].keys}
	defer held.release(s)
	var last keys.Key
	var skewed *skewedKey
	// finishBelow joins the held rows, which are all that are left below a key.
	finishBelow := func(limit keys.Key) error {
		if c := skewed; c != nil {
			skewed = nil
			defer c.lefts.Discard(s)
			if err := o.joinLastBlock(s, c, held.all(), out); err != nil {
				return err
			}
		}
		return o.buildAgainst(s, o.newHashTable(right, held.all()), lefts.below(limit), out)
	}
	// joinPart joins the held rows although more with the last key follow.
	joinPart := func() error {
		if skewed == nil {
			skewed = &skewedKey{}
			if err := lefts.below(justAbove(last))(func(b *vector.Batch) error { return skewed.lefts.Add(s, b) }); err != nil {
				return err
			}
		}
		return o.joinBlock(s, skewed, held.all(), out)
	}
	err = rights.Scan(func(e state.Entries) (err error) {
		isFull := held.outgrows(s)
		if isFull || skewed != nil {
			if rest := e.Keys.Search(0, justAbove(last)); rest < e.Len() {
				held.add(e.Rows.Slice(0, rest))
				e = e.Slice(rest, e.Len())
				err = finishBelow(e.Keys.At(0))
			} else if isFull {
				err = joinPart()
			}
		}
		held.add(e.Rows)
		last = e.Keys.At(e.Len() - 1)
		return err
	})
	if err != nil {
		return err
	}
	return finishBelow(state.End)
}

func justAbove(key keys.Key) keys.Key {
	return keys.Key{Head: key.Head, Tail: append(slices.Clip(key.Tail), 0)}
}

// treeReader reads a tree in key order, a stretch at a time.
type treeReader struct {
	next    func() (state.Entries, bool)
	stop    func()
	pending state.Entries
	err     error
}

func newTreeReader(tree *state.Tree) *treeReader {
	r := &treeReader{}
	r.next, r.stop = iter.Pull(func(yield func(state.Entries) bool) {
		r.err = tree.Scan(func(e state.Entries) error {
			if !yield(e) {
				return core.ErrStopped
			}
			return nil
		})
	})
	return r
}

// below returns a source of the unread rows whose keys are below limit.
func (r *treeReader) below(limit keys.Key) func(core.Emitter) error {
	return func(emit core.Emitter) error {
		for {
			if r.pending.Len() == 0 {
				var more bool
				r.pending, more = r.next()
				if !more {
					return r.err
				}
			}
			e, n := r.pending, r.pending.Keys.Search(0, limit)
			if n == 0 {
				return nil
			}
			r.pending = e.Slice(n, e.Len())
			if err := emit(e.Rows.Slice(0, n)); err != nil {
				return err
			}
		}
	}
}
