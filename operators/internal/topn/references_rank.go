package topn

import (
	"cmp"
	"errors"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/operators/internal/ordering"
	"github.com/deltaloom/deltaloom/state"
)

// mostTies is how many references may tie beyond the last rank.
const mostTies = 64

var errManyTies = errors.New("too many rows tie for references to rank them")

// stretch is the positions [from, to) in a list.
type stretch struct{ from, to int }

// leaders gathers, for some partitions at one moment, the ids of the rows that may rank at most lastRank.
type leaders struct {
	ids        []int64
	partitions []stretch
	// ties lists the stretches whose order matters and is not settled yet, and tied counts their rows.
	ties []stretch
	tied int

	// These describe the open partition: where it and its last ties start, their key, and whether it needs no more.
	start, tieStart int
	place           keys.Key
	isFull          bool
}

// referenceRanking works out how one change moves the rows of a referring.
type referenceRanking struct {
	*referring
	step *core.Step
	// leaders has those of Before and of After.
	leaders [2]leaders
	moves   *moves
}

func (r *referenceRanking) rank(before, change *state.Tree) error {
	stored, changed := before.NewCursor(), change.NewCursor()
	partition, length := core.KeyRange{Until: state.End}, vector.New(vector.Int4.Type(), 1)
	for changed.Forward(keys.Key{}, state.End); changed.Valid(); changed.Forward(partition.Until, state.End) {
		if len(r.Partition) > 0 {
			changed.CopyValue(length, 0, 0)
			partition.From = keys.Key{Head: changed.Key().Head, Tail: changed.Key().Tail[:length.Words[0]]}
			partition.Until = partition.From.PrefixEnd()
		}
		stored.Forward(partition.From, partition.Until)
		if err := r.walk(stored, changed, partition.Until); err != nil {
			return err
		}
		const mostTied = 256
		old, current := &r.leaders[core.Before], &r.leaders[core.After]
		if len(old.ids)+len(current.ids) < vector.BatchSize && old.tied+current.tied < mostTied {
			continue
		}
		if err := r.flush(); err != nil {
			return err
		}
	}
	r.step.Stats.RowsRead += stored.Skipped()
	return cmp.Or(changed.Err(), r.flush())
}

// walk adds one partition to the leaders of both moments. changed goes on into later partitions, from until.
func (r *referenceRanking) walk(stored, changed *state.Cursor, until keys.Key) error {
	old, current := &r.leaders[core.Before], &r.leaders[core.After]
	old.isFull = !stored.Valid()
	for !old.isFull || !current.isFull {
		if !stored.Valid() && !changed.Valid() {
			break
		}
		entry, oldWeight, difference := ordering.LowerEntry(stored, changed)
		if entry.Key().Compare(until) >= 0 {
			break
		} else if oldWeight+difference < 0 {
			return core.ErrNegativeMultiplicity
		}
		id, place := splitReference(entry.Key())
		for at, weight := range [...]int64{oldWeight, oldWeight + difference} {
			if err := r.offer(&r.leaders[at], id, place, weight != 0); err != nil {
				return err
			}
		}
		if oldWeight != 0 {
			r.step.Stats.RowsRead++
			stored.Next()
		}
		if difference != 0 {
			changed.Next()
		}
	}
	r.endPartition(old)
	r.endPartition(current)
	return stored.Err()
}

// offer shows l the next reference of its partition, which may not exist at l's moment.
func (r *referenceRanking) offer(l *leaders, id int64, place keys.Key, exists bool) error {
	if l.isFull {
		return nil
	}
	count := int64(len(l.ids) - l.start)
	if count == 0 || place.Compare(l.place) != 0 {
		r.endTies(l)
		l.place, l.isFull = place, count >= r.lastRank
	}
	if l.isFull || !exists {
		return nil
	} else if count >= r.lastRank+mostTies {
		return errManyTies
	}
	l.ids = append(l.ids, id)
	return nil
}

func (r *referenceRanking) endTies(l *leaders) {
	ties := stretch{l.tieStart, len(l.ids)}
	spans := func(rank int64) bool { return int64(ties.from-l.start) < rank && rank < int64(ties.to-l.start) }
	if spec := r.node.TopN; ties.to-ties.from > 1 && (spec.Numbered || spans(spec.Offset) || spans(r.lastRank)) {
		l.ties, l.tied = append(l.ties, ties), l.tied+ties.to-ties.from
	}
	l.tieStart = len(l.ids)
}

func (r *referenceRanking) endPartition(l *leaders) {
	r.endTies(l)
	position := func(rank int64) int { return l.start + int(min(rank, int64(len(l.ids)-l.start))) }
	l.partitions = append(l.partitions, stretch{position(r.node.TopN.Offset), position(r.lastRank)})
	l.start, l.isFull = len(l.ids), false
}

// breakTies puts the ties at a moment in the order of their whole rows.
func (r *referenceRanking) breakTies(at core.Moment) error {
	l := &r.leaders[at]
	if l.tied == 0 {
		return nil
	}
	var ids []int64
	for _, ties := range l.ties {
		ids = append(ids, l.ids[ties.from:ties.to]...)
	}
	keyOf := make(map[int64]keys.Key, len(ids))
	wanted := &core.Probes{Count: len(ids), Cols: []*vector.Vector{vector.FromWords(vector.Int8.Type(), ids...)}}
	err := r.rows.Lookup(r.step, at, wanted, func(b *vector.Batch, probeRows []int32) error {
		whole := r.KeysOf(b)
		for i, probe := range probeRows {
			keyOf[ids[probe]] = whole.At(i)
		}
		return nil
	})
	for _, ties := range l.ties {
		slices.SortFunc(l.ids[ties.from:ties.to], func(a, b int64) int { return cmp.Or(keyOf[a].Compare(keyOf[b]), cmp.Compare(a, b)) })
	}
	return err
}

// flush records how the partitions that have been walked differ between the moments.
func (r *referenceRanking) flush() error {
	for at := range r.leaders {
		if err := r.breakTies(core.Moment(at)); err != nil {
			return err
		}
		if l := &r.leaders[at]; !r.node.TopN.Numbered {
			for _, partition := range l.partitions {
				slices.Sort(l.ids[partition.from:partition.to])
			}
		}
	}
	for at := range r.leaders {
		if err := r.moves[at].Add(r.step, r.onlyIn(&r.leaders[at], &r.leaders[1-at])); err != nil {
			return err
		}
	}
	for at, l := range r.leaders {
		r.leaders[at] = leaders{ids: l.ids[:0], partitions: l.partitions[:0]}
	}
	return r.step.CheckInterrupt()
}

// onlyIn returns the id and the number of each output row that l has and other lacks.
func (r *referenceRanking) onlyIn(l, other *leaders) *vector.Batch {
	moved := newMoveBatch()
	for i, partition := range l.partitions {
		others := other.ids[other.partitions[i].from:other.partitions[i].to]
		for place, id := range l.ids[partition.from:partition.to] {
			stays := place < len(others) && others[place] == id
			if !stays && !r.node.TopN.Numbered {
				_, stays = slices.BinarySearch(others, id)
			}
			if !stays {
				moved.Cols[0].AppendWord(id)
				moved.Cols[1].AppendWord(r.node.TopN.Offset + int64(place) + 1)
				moved.Len++
			}
		}
	}
	return moved
}
