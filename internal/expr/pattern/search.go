package pattern

import (
	"math/bits"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/support/effort"
)

// A match starts as early as it can, and is then the longest or the shortest, as the whole expression
// prefers. One pass from the end of the text marks every offset at which a match starts, and a pass from
// such an offset finds its end. Only then is the match divided among the groups.

// matcher is one goroutine's use of a Regexp. Its automata serve from one text to the next.
type matcher struct {
	*Regexp
	forward, backward map[*node]*automaton
	kept              int

	text  string
	meter *effort.Meter
	// err makes every scan find nothing.
	err error
	// holding has the offsets at which each lookaround holds.
	holding []offsets
	// starts has those at which a match starts, and fitting those from which the rest of an expression matches.
	starts, fitting offsets
}

// offsets is a set of offsets within a range.
type offsets struct {
	first int
	words []uint64
}

func (o *offsets) reset(first, last int) {
	count := (last-first)/64 + 1
	o.first, o.words = first, slices.Grow(o.words[:0], count)[:count]
	clear(o.words)
}

func (o *offsets) add(at int) bool {
	o.words[(at-o.first)>>6] |= 1 << ((at - o.first) & 63)
	return true
}

func (o *offsets) has(at int) bool { return o.words[(at-o.first)>>6]>>((at-o.first)&63)&1 != 0 }

// next returns the first member that is at least from, or -1.
func (o *offsets) next(from int) int {
	for at := from - o.first; at>>6 < len(o.words); at = (at | 63) + 1 {
		if word := o.words[at>>6] >> (at & 63); word != 0 {
			return o.first + at + bits.TrailingZeros64(word)
		}
	}
	return -1
}

func (m *matcher) spend(steps int) {
	if m.err == nil {
		m.err = m.meter.Spend(steps)
	}
}

func (r *Regexp) begin(text string, meter *effort.Meter) *matcher {
	m := r.matchers.Get().(*matcher)
	m.text, m.meter, m.err = text, meter, nil
	// A lookaround is listed after those within it, which its scan asks about.
	for _, look := range r.lookarounds {
		var holds offsets
		holds.reset(0, len(text))
		if look.behind {
			m.scan(look.search, false, 0, len(text), holds.add)
		} else {
			m.scan(look.search, true, len(text), 0, holds.add)
		}
		for i := 0; look.negated && i < len(holds.words); i++ {
			holds.words[i] = ^holds.words[i]
		}
		m.holding = append(m.holding, holds)
	}
	return m
}

func (m *matcher) finish() error {
	err := m.err
	m.text, m.meter, m.holding = "", nil, nil
	m.matchers.Put(m)
	return err
}

// earliest returns an offset, from the given one on, before which no match starts, or -1 if none does.
func (r *Regexp) earliest(text string, from int) int {
	if r.isAnchored {
		if from > 0 || !strings.HasPrefix(text, r.prefix) {
			return -1
		}
		return 0
	}
	if at := strings.Index(text[from:], r.prefix); at >= 0 {
		return from + at
	}
	return -1
}

// Match reports whether text has a match.
func (r *Regexp) Match(text string, meter *effort.Meter) (found bool, _ error) {
	from, search := r.earliest(text, 0), r.endSearch
	if from < 0 {
		return false, meter.Spend(len(text))
	}
	if r.isAnchored {
		search = r.root
	}
	m := r.begin(text, meter)
	m.scan(search, false, from, len(text), func(int) bool {
		found = true
		return false
	})
	return found, m.finish()
}

// Search says which matches to find.
type Search struct {
	// From is the offset at which the first may start. Constraints still see the text before it.
	From  int
	Limit int
	// Groups asks for the bounds of each group, or -1, after those of the match.
	Groups bool
}

// Find returns the bounds of matches that do not overlap. An empty one directly after another counts.
func (r *Regexp) Find(text string, search Search, meter *effort.Meter) (found [][]int, _ error) {
	from := r.earliest(text, search.From)
	if from < 0 {
		return nil, meter.Spend(len(text))
	}
	m := r.begin(text, meter)
	if r.isAnchored {
		m.starts.reset(0, 0)
		m.starts.add(0)
	} else {
		m.starts.reset(from, len(text))
		m.scan(r.startSearch, true, len(text), from, m.starts.add)
	}
	for start := m.starts.next(from); start >= 0 && len(found) < search.Limit; {
		end := -1
		m.scan(r.root, false, start, len(text), func(at int) bool {
			end = at
			return r.root.prefers != shortest
		})
		if end < 0 {
			break
		}
		bounds := []int{start, end}
		if search.Groups && r.groups > 0 {
			bounds = slices.Repeat([]int{-1}, 2+2*r.groups)
			bounds[0], bounds[1] = start, end
			m.divide(r.root, start, end, bounds)
		}
		found, start = append(found, bounds), m.starts.next(max(end, start+1))
	}
	if err := m.finish(); err != nil {
		return nil, err
	}
	return found, nil
}
