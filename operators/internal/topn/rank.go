package topn

import (
	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
)

// boundaries finds where a key changes in rows that arrive in order, a batch at a time.
type boundaries struct {
	last    keys.Key
	started bool
}

// startsAt reports whether key i differs from the one before. It must be asked about every key in turn.
func (b *boundaries) startsAt(k keys.Keys, i int) bool {
	starts := i > 0 && !k.Equal(i, i-1) || i == 0 && (!b.started || k.At(0).Compare(b.last) != 0)
	if i == k.Len()-1 {
		b.last, b.started = k.At(i), true
	}
	return starts
}

// place is what the output holds of one input row: that many copies under each
// number in [first, end). An output without numbers uses only number 0.
type place struct {
	first, end, copies int64
	// leads is true if the row is there and ranks at most lastRank.
	leads bool
}

func (p place) copiesOf(number int64) int64 {
	if number < p.first || number >= p.end {
		return 0
	}
	return p.copies
}

// ranker ranks the rows of one partition as they arrive in order.
type ranker struct {
	offset, lastRank             int64
	sharesRanks, dense, numbered bool
	// rank is that of the current group of ties, which has had groupRows so far.
	rank, groupRows int64
}

func (o *topN) newRanker() ranker {
	spec := o.node.TopN
	return ranker{
		offset: min(spec.Offset, physical.NoLastRank), lastRank: o.lastRank, rank: 1,
		sharesRanks: spec.Rank != "row_number", dense: spec.Rank == "dense_rank", numbered: spec.Numbered,
	}
}

func (r *ranker) restart() { r.rank, r.groupRows = 1, 0 }

// endGroup says that the next row does not tie with the last.
func (r *ranker) endGroup() {
	if r.dense {
		r.groupRows = min(r.groupRows, 1)
	}
	r.rank, r.groupRows = r.rank+r.groupRows, 0
}

// place takes the next row, of which there are weight copies.
func (r *ranker) place(weight int64) place {
	r.groupRows += weight
	if weight == 0 || r.rank > r.lastRank {
		return place{}
	}
	numbers, copies := weight, int64(1)
	if r.sharesRanks {
		numbers, copies = 1, weight
	}
	first, end := max(r.rank, r.offset+1), min(r.rank+numbers, r.lastRank+1)
	switch {
	case first >= end:
		return place{leads: true}
	case r.numbered:
		return place{first, end, copies, true}
	}
	return place{0, 1, copies * (end - first), true}
}
