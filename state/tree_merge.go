package state

import (
	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// Runs are merged as streams of pieces, so that a merge holds a page of each run at a time, however
// large they are. A page travels unread for as long as its bounds overlap nothing on the other side.
// The new run then shares it with the old one, so under an increasing key a merge neither reads nor
// writes the cold part of a tree.

// piece is a whole page, which need not be read if nothing overlaps it, or
// loose entries. The zero piece ends a stream.
type piece struct {
	page    *page
	entries Entries
}

func (p *piece) isEmpty() bool { return p.page == nil && p.entries.Len() == 0 }

func (p *piece) bounds() (first, last keys.Key) {
	if p.page != nil {
		return p.page.lowest(), p.page.highest()
	}
	return p.entries.Keys.At(0), p.entries.Keys.At(p.entries.Len() - 1)
}

func (p *piece) load() error {
	if p.page == nil {
		return nil
	}
	content, err := p.page.read(false)
	if err == nil {
		*p = piece{entries: content.entries()}
	}
	return err
}

// cut removes and returns the loaded entries up to and including limit.
func (p *piece) cut(limit keys.Key) Entries {
	all := p.entries
	n := all.Len()
	if all.Keys.At(n-1).Compare(limit) <= 0 {
		*p = piece{}
		return all
	}
	at := all.Keys.Search(0, limit)
	if all.Keys.At(at).Compare(limit) == 0 {
		at++
	}
	p.entries = all.Slice(at, n)
	return all.Slice(0, at)
}

// stream yields pieces in key order.
type stream func() (piece, error)

func (s stream) each(visit func(piece) error) error {
	for s != nil {
		p, err := s()
		if err != nil || p.isEmpty() {
			return err
		}
		if err := visit(p); err != nil {
			return err
		}
	}
	return nil
}

func entriesStream(e Entries) stream {
	return func() (piece, error) {
		p := piece{entries: e}
		e = Entries{}
		return p, nil
	}
}

func runStream(r *run, span KeySpan) stream {
	pages := r.pages[r.findPage(0, span.From):]
	return func() (piece, error) {
		for len(pages) > 0 && pages[0].lowest().Compare(span.Until) < 0 {
			p := piece{page: pages[0]}
			pages = pages[1:]
			if p.page.lowest().Compare(span.From) >= 0 && p.page.highest().Compare(span.Until) < 0 {
				return p, nil
			}
			content, err := p.page.read(false)
			if err != nil {
				return piece{}, err
			}
			if from, to := content.search(0, span.From), content.search(0, span.Until); from < to {
				return piece{entries: content.slice(from, to)}, nil
			}
		}
		return piece{}, nil
	}
}

// mergeRuns merges newest, which may be nil, with a span of runs. It goes from small to
// large, so that the largest run's entries are moved only once.
func (t *Tree) mergeRuns(newest stream, runs []*run, span KeySpan) stream {
	for i := len(runs) - 1; i >= 0; i-- {
		if newest == nil {
			newest = runStream(runs[i], span)
		} else {
			newest = (&merger{merge: t.merge, sources: [2]stream{newest, runStream(runs[i], span)}}).next
		}
	}
	return newest
}

type merger struct {
	merge Merge
	// Each pair is the newer side, then the older.
	sources [2]stream
	heads   [2]piece
	scratch []int32
}

func (m *merger) next() (piece, error) {
	for side := range m.heads {
		if m.heads[side].isEmpty() {
			var err error
			if m.heads[side], err = m.sources[side](); err != nil {
				return piece{}, err
			}
		}
	}
	newer, older := &m.heads[0], &m.heads[1]
	if newer.isEmpty() {
		return m.pass(older)
	} else if older.isEmpty() {
		return m.pass(newer)
	}
	newerFirst, limit := newer.bounds()
	olderFirst, olderLast := older.bounds()
	if limit.Compare(olderFirst) < 0 {
		return m.pass(newer)
	} else if olderLast.Compare(newerFirst) < 0 {
		return m.pass(older)
	}
	if olderLast.Compare(limit) < 0 {
		limit = olderLast
	}
	for side := range m.heads {
		if err := m.heads[side].load(); err != nil {
			return piece{}, err
		}
	}
	a, b := newer.cut(limit), older.cut(limit)
	if total := a.Len() + b.Len(); len(m.scratch) < total {
		m.scratch = make([]int32, total+total/4)
	}
	return piece{entries: interleave(m.merge, a, b, m.scratch)}, nil
}

func (m *merger) pass(head *piece) (piece, error) {
	p := *head
	*head = piece{}
	return p, nil
}

// interleave merges two blocks. It finds each entry's place once, then moves a column at a time.
func interleave(merge Merge, newer, older Entries, scratch []int32) Entries {
	if total := newer.Len() + older.Len(); len(scratch) < total {
		scratch = make([]int32, total)
	}
	p := placement{newer: scratch[:newer.Len()], older: scratch[newer.Len():][:older.Len()]}
	p.compute(newer.Keys, older.Keys, merge == Keep)

	width, hasTails := len(newer.Rows.Cols), newer.Keys.Tails != nil || older.Keys.Tails != nil
	isWeighted := merge == Add || newer.Rows.Weights != nil || older.Rows.Weights != nil
	vectors := make([]vector.Vector, width+keys.Flag(hasTails))
	room := wordRoom(make([]int64, p.count*(1+len(vectors)+keys.Flag(isWeighted))))
	out := Entries{Rows: vector.Blank(width, p.count)}
	out.Keys.Heads = place(&p, reinterpret[uint64](room.take(p.count)), newer.Keys.Heads, older.Keys.Heads)
	if hasTails {
		vectors[width] = p.vector(room.take(p.count), tailsOf(newer.Keys), tailsOf(older.Keys))
		out.Keys.Tails = &vectors[width]
	}
	for i := range width {
		vectors[i] = p.vector(room.take(p.count), newer.Rows.Cols[i], older.Rows.Cols[i])
		out.Rows.Cols[i] = &vectors[i]
	}
	switch {
	case merge == Add:
		out.Rows.Weights = place(&p, room.take(p.count), nil, weightsOf(older))
		for i, target := range p.newer {
			out.Rows.Weights[target] += newer.Rows.Weight(i)
		}
	case isWeighted:
		out.Rows.Weights = place(&p, room.take(p.count), weightsOf(newer), weightsOf(older))
	}
	return out
}

// wordRoom is one allocation for the words of several columns.
type wordRoom []int64

func (r *wordRoom) take(n int) []int64 {
	words := (*r)[:n:n]
	*r = (*r)[n:]
	return words
}

func tailsOf(k keys.Keys) *vector.Vector {
	if k.Tails == nil {
		return vector.New(vector.Bytea.Type(), k.Len())
	}
	return k.Tails
}

func weightsOf(e Entries) []int64 {
	if e.Rows.Weights == nil {
		return vector.Ones(e.Len())
	}
	return e.Rows.Weights
}

// placement gives each entry's position in the merged block. Entries with equal keys may share one.
type placement struct {
	newer, older []int32
	count        int
}

func (p *placement) compute(newer, older keys.Keys, keepBoth bool) {
	a, b, toA, toB, tied := newer.Heads, older.Heads, p.newer, p.older, false
	if len(a) > 0 && len(b) > 0 {
		a, b, tied = keys.Leading(newer, older)
	}
	i, j, n := 0, 0, int32(0)
	both := keys.Flag(!keepBoth)
	for ; i < len(a) && j < len(b); n++ {
		toA[i], toB[j] = n, n
		less, equal := keys.Flag(a[i] < b[j]), keys.Flag(a[i] == b[j])
		if tied && equal == 1 {
			less, equal = keys.OrderTails(newer, i, older, j)
		}
		i, j = i+(less|equal&both), j+1-less
	}
	for ; i < len(a); i, n = i+1, n+1 {
		toA[i] = n
	}
	for ; j < len(b); j, n = j+1, n+1 {
		toB[j] = n
	}
	p.count = int(n)
}

func place[T any](p *placement, out, newer, older []T) []T {
	for i, target := range p.older[:len(older)] {
		out[target] = older[i]
	}
	for i, target := range p.newer[:len(newer)] {
		out[target] = newer[i]
	}
	return out
}

// vector merges two columns into words.
func (p *placement) vector(words []int64, newer, older *vector.Vector) vector.Vector {
	if newer.Nulls == nil && older.Nulls == nil && len(newer.Data) == 0 {
		return vector.Vector{Type: newer.Type, Words: place(p, words, newer.Words, older.Words), Data: older.Data}
	}
	both, split := vector.Concat(newer, older), newer.Len()
	out := vector.Vector{Type: both.Type, Words: place(p, words, both.Words[:split], both.Words[split:]), Data: both.Data}
	if both.Nulls != nil {
		out.Nulls = place(p, make([]bool, p.count), both.Nulls[:split], both.Nulls[split:])
	}
	return out
}
