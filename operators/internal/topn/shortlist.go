package topn

import (
	"cmp"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/operators/internal/core"
)

// longestShortlist is the highest rank up to which filtering is cheaper than sorting.
const longestShortlist = 4096

// shortlist drops rows that cannot be among the first of their partition, before
// they are sorted. It rates a row by its score, the head of its first ordering
// key: once on arrival, and again as late as memory allows.
type shortlist struct {
	op     *topN
	budget int64
	emit   core.Emitter

	partitions keys.Set
	// best holds the lowest scores of each partition, highest first, and at most lastRank of them.
	best       [][]uint64
	scoreCount int
	held       []scoredRows
	heldSize   int64
}

type scoredRows struct {
	rows       *vector.Batch
	partitions []int32
	scores     []uint64
}

func (l *shortlist) add(b *vector.Batch) error {
	in := scoredRows{b, make([]int32, b.Len), keys.Encode(b.Len, plan.KeyParts(b, l.op.Order[:1])).Heads}
	fresh := 1 - len(l.best)
	if len(l.op.Partition) > 0 {
		fresh = len(l.partitions.Add(l.op.PartitionKeys(b), in.partitions))
	}
	firstScores := make([]uint64, fresh)
	for i := range fresh {
		l.best = append(l.best, firstScores[i:i:i+1])
	}
	dense := l.op.node.TopN.Rank == "dense_rank"
	for i, score := range in.scores {
		l.enter(in.partitions[i], score, dense)
	}
	in = l.narrowed(in)
	if in.rows.Len > 0 {
		in.rows = vector.ConcatBatches(in.rows)
		l.held, l.heldSize = append(l.held, in), l.heldSize+int64(in.rows.MemorySize()+12*in.rows.Len)
	}
	scoresSize := int64(l.partitions.MemorySize() + 24*len(l.best) + 8*l.scoreCount)
	if l.heldSize+scoresSize < l.budget {
		return nil
	}
	err := l.flush()
	if 2*scoresSize > l.budget {
		l.partitions, l.best, l.scoreCount = keys.Set{}, nil, 0
	}
	return err
}

func (l *shortlist) enter(partition int32, score uint64, dense bool) {
	best := l.best[partition]
	full := int64(len(best)) == l.op.lastRank
	if full && score >= best[0] {
		return
	}
	at, found := slices.BinarySearchFunc(best, score, func(a, b uint64) int { return cmp.Compare(b, a) })
	switch {
	case found && dense:
	case full:
		copy(best, best[1:at])
		best[at-1] = score
	default:
		l.best[partition] = slices.Insert(best, at, score)
		l.scoreCount++
	}
}

// narrowed returns the rows whose scores are still among the best.
func (l *shortlist) narrowed(in scoredRows) scoredRows {
	rows := core.RowsWhere(in.rows.Len, func(i int) bool { return in.scores[i] <= l.best[in.partitions[i]][0] })
	if len(rows) == in.rows.Len {
		return in
	}
	return scoredRows{in.rows.Take(rows), vector.Pick(in.partitions, rows), vector.Pick(in.scores, rows)}
}

func (l *shortlist) flush() error {
	for _, in := range l.held {
		if err := l.narrowed(in).rows.Split(l.emit); err != nil {
			return err
		}
	}
	l.held, l.heldSize = nil, 0
	return nil
}
