package state

import (
	"bytes"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/keys"
)

// The bounds of every page stay in memory, and with keys of many kilobytes they would take as much as
// the pages. So a long bound is cut off just after it differs from its neighbour's, and a long start
// that the bounds of successive pages have in common is kept once. A bound is therefore not always a key
// of the page: first is at most its lowest key, last is at least its highest, and no two pages overlap.

// longTail is the length of a tail from which a bound is worth shortening.
const longTail = 128

func (p *page) lowest() keys.Key {
	if p.prefix == nil {
		return p.first
	}
	return p.withPrefix(p.first)
}

func (p *page) highest() keys.Key {
	if p.prefix == nil {
		return p.last
	}
	return p.withPrefix(p.last)
}

func (p *page) withPrefix(bound keys.Key) keys.Key {
	return keys.Key{Head: bound.Head, Tail: slices.Concat(p.prefix, bound.Tail)}
}

// withOwnBounds returns a copy of p if it has a long bound, which may be shortened now that it has other neighbours.
func (p *page) withOwnBounds() (_ *page, isCopy bool) {
	if len(p.first.Tail) <= longTail && len(p.last.Tail) <= longTail {
		return p, false
	}
	own := *p
	own.first, own.last, own.prefix = p.lowest(), p.highest(), nil
	return &own, true
}

func commonLength(a, b []byte) int {
	const stride = 64
	n, limit := 0, min(len(a), len(b))
	for n+stride <= limit && bytes.Equal(a[n:n+stride], b[n:n+stride]) {
		n += stride
	}
	for n < limit && a[n] == b[n] {
		n++
	}
	return n
}

// shortenBounds shortens the bounds between two successive pages, on the side of each that is new.
func shortenBounds(before, after *page, beforeIsNew, afterIsNew bool) {
	shortensLast, shortensFirst := beforeIsNew && len(before.last.Tail) > longTail, afterIsNew && len(after.first.Tail) > longTail
	if !shortensLast && !shortensFirst {
		return
	}
	last, first := before.highest(), after.lowest()
	telling := 1
	if last.Head == first.Head {
		telling += commonLength(last.Tail, first.Tail)
	}
	if shortensFirst && telling < len(first.Tail) {
		after.first.Tail = bytes.Clone(first.Tail[:telling])
	}
	// Raising a byte after the telling one gives a bound above the key, and still below the next page.
	for at := telling; shortensLast && at < len(last.Tail); at++ {
		if last.Tail[at] != 0xFF {
			before.last.Tail = append(bytes.Clone(last.Tail[:at]), last.Tail[at]+1)
			break
		}
	}
}

// sharePrefix moves a long common start of the bounds to prefix, in the memory of an earlier prefix if that is much the same.
func (p *page) sharePrefix(earlier []byte) {
	common := commonLength(p.first.Tail, p.last.Tail)
	if common <= longTail {
		return
	}
	if shared := commonLength(earlier, p.first.Tail[:common]); shared+longTail > common {
		p.prefix = earlier[:shared]
	} else {
		p.prefix = bytes.Clone(p.first.Tail[:common])
	}
	p.first.Tail, p.last.Tail = bytes.Clone(p.first.Tail[len(p.prefix):]), bytes.Clone(p.last.Tail[len(p.prefix):])
}
