package state

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// findPage returns the first page at or after from that does not end below key.
func (r *run) findPage(from int, key keys.Key) int {
	if from < len(r.pages) && r.pages[from].highest().Compare(key) >= 0 {
		return from
	}
	to := len(r.pages)
	for from < to {
		if middle := int(uint(from+to) / 2); r.pages[middle].highest().Compare(key) < 0 {
			from = middle + 1
		} else {
			to = middle
		}
	}
	return from
}

// Get returns one row for each of the sorted keys. An absent key has weight 0
// and a row that means nothing, with zero words under Replace.
func (t *Tree) Get(wanted keys.Keys) (*vector.Batch, error) {
	n := wanted.Len()
	words := make([]int64, n*(len(t.types)+1))
	vectors := make([]vector.Vector, len(t.types))
	g := getter{
		wanted: wanted, summing: t.merge == Add, open: vector.Sequence(n), settled: make([]bool, n),
		targets: make([]int32, 0, min(n, t.store.pageRows)), rows: make([]int32, 0, min(n, t.store.pageRows)),
		out: vector.Blank(len(t.types), n),
	}
	g.out.Weights = words[:n:n]
	for i, typ := range t.types {
		words = words[n:]
		vectors[i] = vector.Vector{Type: typ, Words: words[:n:n]}
		g.out.Cols[i] = &vectors[i]
	}
	for i := len(t.runs) - 1; i >= 0 && len(g.open) > 0; i-- {
		if err := g.search(t.runs[i]); err != nil {
			return nil, err
		}
	}
	return g.out, nil
}

// KeysWithin returns for how many of the sorted keys, from the first on, Get would return about
// some bytes of wide values. It is at least one, and judges each entry by the average of its page.
func (t *Tree) KeysWithin(wanted keys.Keys, bytes int64) int {
	n := wanted.Len()
	if n <= 1 || !slices.ContainsFunc(t.types, func(t vector.Type) bool { return t.Kind.IsBytes() }) {
		return n
	}
	for _, r := range t.runs {
		left := bytes
		for from, at := 0, 0; from < n; at++ {
			if at = r.findPage(at, wanted.At(from)); at == len(r.pages) {
				break
			}
			p := r.pages[at]
			to := wanted.Search(from, p.highest())
			for to < n && wanted.At(to).Compare(p.highest()) == 0 {
				to++
			}
			if p.isWide() {
				entry := p.entryBytes()
				from = wanted.Search(from, p.lowest())
				if fitting := from + int(left/entry); fitting < to {
					n = min(n, max(fitting, 1))
					break
				}
				left -= int64(to-from) * entry
			}
			from = to
		}
	}
	return n
}

type getter struct {
	wanted  keys.Keys
	summing bool
	// open lists the keys that older runs may still affect.
	open          []int32
	settled       []bool
	out           *vector.Batch
	targets, rows []int32
}

// visit is a page, and the positions of the wanted keys that lie within its bounds.
type visit struct {
	page    *page
	wanted  []int32
	content *pageContent
}

// Up to visitsAtOnce pages, of about bytesAtOnce, go through each stage together, so that their cache misses overlap.
const (
	visitsAtOnce = 32
	bytesAtOnce  = 16 * pageBytes
)

// eachPage passes on, loaded, the pages of r that may hold entries starting with the sorted keys at
// positions. use reports whether its last key's entries may go on in the next page and are wanted.
func (r *run) eachPage(k keys.Keys, positions []int32, use func(visit) (goesOn bool, err error)) (err error) {
	var buffer [visitsAtOnce]visit
	// endingAt counts the last keys before position n that bound starts with.
	endingAt := func(n int, bound keys.Key) int {
		if n == 0 || !bound.HasPrefix(k.At(int(positions[n-1]))) {
			return 0
		}
		return n - k.CountBelow(positions, k.At(int(positions[n-1])), false)
	}
	for at := 0; len(positions) > 0 && at < len(r.pages); {
		visits, unfinished, bytes := buffer[:0], 0, int64(0)
		for len(positions) > 0 && len(visits) < visitsAtOnce && bytes < bytesAtOnce && unfinished == 0 {
			if at = r.findPage(at, k.At(int(positions[0]))); at == len(r.pages) {
				break
			}
			p := r.pages[at]
			first, last := p.lowest(), p.highest()
			from, to := k.CountBelow(positions, first, false), k.CountBelow(positions, last, true)
			if from -= endingAt(from, first); from < to {
				visits, unfinished = append(visits, visit{page: p, wanted: positions[from:to]}), endingAt(to, last)
				bytes += p.valueBytes()
			}
			positions, at = positions[to-unfinished:], at+1
		}
		for i := range visits {
			if visits[i].content, err = visits[i].page.load(); err != nil {
				return err
			}
		}
		for _, v := range visits {
			if len(visits) > 1 || len(v.wanted) > 1 {
				v.content.warm(k.Heads, v.wanted)
			}
		}
		goesOn := false
		for _, v := range visits {
			if goesOn, err = use(v); err != nil {
				return err
			}
		}
		if !goesOn {
			positions = positions[unfinished:]
		}
	}
	return nil
}

func (g *getter) search(r *run) error {
	found := 0
	err := r.eachPage(g.wanted, g.open, func(v visit) (bool, error) {
		g.targets, g.rows = v.content.find(g.wanted, v.wanted, g.targets[:0], g.rows[:0])
		if !g.summing {
			for _, target := range g.targets {
				g.settled[target] = true
			}
			found += len(g.targets)
		}
		g.collect(v.content, v.page.hasZeros)
		return false, nil
	})
	if found > 0 {
		n := 0
		for _, target := range g.open {
			g.open[n] = target
			n += 1 - keys.Flag(g.settled[target])
		}
		g.open = g.open[:n]
	}
	return err
}

func (g *getter) collect(content *pageContent, hasZeros bool) {
	if !hasZeros && !g.summing && content.weighted {
		content.weights.Scatter(&vector.Vector{Type: vector.Int8.Type(), Words: g.out.Weights}, g.targets, g.rows)
		g.scatter(content, len(g.rows))
		return
	}
	n := 0
	for i, row := range g.rows {
		weight := content.weight(int(row))
		g.out.Weights[g.targets[i]] += weight
		if !hasZeros || weight != 0 {
			g.targets[n], g.rows[n] = g.targets[i], row
			n++
		}
	}
	g.scatter(content, n)
}

func (g *getter) scatter(content *pageContent, n int) {
	for i, col := range content.cols {
		col.Scatter(g.out.Cols[i], g.targets[:n], g.rows[:n])
	}
}
