package state

import (
	"slices"
	"sync"

	"github.com/deltaloom/deltaloom/internal/data/keys"
)

// A retraction sits in a new run, and cancels its row in an old one only when the two merge, which for a
// large run is seldom. Until then a cursor steps over both. In a queue that is every row which has left,
// on every refresh. So a cursor notes each long stretch of keys whose weights all sum to 0, and the next
// change to the tree first cuts those keys out of every run. That changes no sum, and is paid for by the
// steps that found the stretch: no walk passes more than longCancelledStretch dead keys in a row for long.

// longCancelledStretch is about as many steps as cost what rewriting the pages at its ends does.
const longCancelledStretch = 256

// cancelled is a hint that the newest run of a tree carries. It is not stored.
type cancelled struct {
	mutex sync.Mutex
	// runs are those over which the weights in spans sum to 0.
	runs []*run
	// spans has the first and the last key of each stretch.
	spans [][2]keys.Key
}

// noteCancelled records that no key from a to b, in either order, has any weight.
func (t *Tree) noteCancelled(a, b keys.Key) {
	if t.merge != Add || t.work != nil {
		return
	}
	if a.Compare(b) > 0 {
		a, b = b, a
	}
	a.Tail, b.Tail = slices.Clone(a.Tail), slices.Clone(b.Tail) // A key keeps its whole page in memory.
	c := &t.runs[len(t.runs)-1].cancelled
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !slices.Equal(c.runs, t.runs) {
		c.runs, c.spans = t.runs, nil
	}
	at, found := slices.BinarySearchFunc(c.spans, a, func(span [2]keys.Key, key keys.Key) int { return span[0].Compare(key) })
	if !found {
		c.spans = slices.Insert(c.spans, at, [2]keys.Key{a, b})
	} else if c.spans[at][1].Compare(b) < 0 {
		c.spans[at][1] = b
	}
}

// liveSpans returns the spans around the stretches that cursors have noted, or nil if there are none.
func (t *Tree) liveSpans() (live []KeySpan) {
	if t.merge != Add || len(t.runs) < 2 {
		return nil
	}
	c := &t.runs[len(t.runs)-1].cancelled
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if !slices.Equal(c.runs, t.runs) {
		return nil
	}
	// The last key of a stretch stays, in all runs alike, since a span cannot start just after a key.
	var from keys.Key
	for _, span := range c.spans {
		if from.Compare(span[0]) < 0 {
			live = append(live, KeySpan{from, span[0]})
		}
		if from.Compare(span[1]) < 0 {
			from = span[1]
		}
	}
	return append(live, KeySpan{from, End})
}

// withoutCancelled returns the tree without the stretches that cursors have noted.
func (t *Tree) withoutCancelled() (*Tree, error) {
	live := t.liveSpans()
	if live == nil {
		return t, nil
	}
	next, single := *t, *t
	next.runs = nil
	for i, r := range t.runs {
		single.runs = t.runs[i : i+1]
		cut, err := single.rewrite(0, []stream{spansStream(r, live)}, nil)
		if err != nil {
			return nil, err
		}
		next.runs = append(next.runs, cut.runs...)
	}
	return &next, nil
}

// spansStream yields the entries of a run that are in spans, which are in order.
func spansStream(r *run, spans []KeySpan) stream {
	current := runStream(r, spans[0])
	return func() (piece, error) {
		for {
			p, err := current()
			if err != nil || !p.isEmpty() || len(spans) == 1 {
				return p, err
			}
			spans = spans[1:]
			current = runStream(r, spans[0])
		}
	}
}
