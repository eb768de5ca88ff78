package join

import (
	"errors"
	"slices"
	"sync/atomic"
	"time"
	"weak"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

// pathMatcher matches rows of one side against the other side as it is at one moment.
// It looks keys up until there have been so many that hashing the other side is cheaper.
type pathMatcher struct {
	step *core.Step
	join *join
	// side is the side of the rows that it is given.
	side int
	at   core.Moment
}

type probeCache struct {
	probed   int64
	table    *hashTable
	tooLarge bool
}

func (o *join) matcher(s *core.Step, d int, at core.Moment) matcher { return &pathMatcher{s, o, d, at} }

// recentHash lets later steps reuse the hash table of tables that have not changed.
// It holds them all weakly. The store keeps the hash table while it is in use, if it has room.
type recentHash struct {
	sources []weak.Pointer[state.Table]
	table   weak.Pointer[hashTable]
	// probed counts the look-ups, in any number of steps, that a hash table would have saved. probedAt is the time of the last.
	probed   atomic.Int64
	probedAt atomic.Pointer[time.Time]
}

// countProbes returns probed with n more. It starts again after a pause through which a hash table would not have been kept.
func (r *recentHash) countProbes(n int) int64 {
	now := time.Now()
	if last := r.probedAt.Swap(&now); last != nil && now.Sub(*last) > state.RecentTime {
		r.probed.Store(0)
	}
	return r.probed.Add(int64(n))
}

// Many small steps together may cause one of them to hash quickToHash rows, or to take longestPause times as long as its look-ups.
const quickToHash, longestPause = 1 << 17, 8

func newRecentHash(sources []*state.Table, table *hashTable) *recentHash {
	recent := &recentHash{table: weak.Make(table)}
	for _, source := range sources {
		recent.sources = append(recent.sources, weak.Make(source))
	}
	return recent
}

func (r *recentHash) isOf(sources []*state.Table) bool {
	same := func(held weak.Pointer[state.Table], source *state.Table) bool { return held.Value() == source }
	return r != nil && slices.EqualFunc(r.sources, sources, same)
}

func (m *pathMatcher) hashed(n int) (*hashTable, error) {
	s, o := m.step, m.join
	other := o.sides[1-m.side]
	cache := &other.cache.In(s)[m.at]
	if cache.table != nil || cache.tooLarge {
		return cache.table, nil
	}
	sources, recent := other.access.Tables(s, m.at), other.recent.Load()
	if !recent.isOf(sources) {
		recent = nil
	} else {
		cache.table = recent.table.Value()
	}
	if cache.table != nil {
		s.Store.KeepRecent(cache.table, cache.table.memorySize())
		return cache.table, nil
	}
	size := other.access.Size(s, m.at)
	cache.probed += int64(n)
	probed, isQuick := cache.probed, size <= max(quickToHash, longestPause*core.LookupCost*int64(n))
	if recent != nil && isQuick {
		probed = max(probed, recent.countProbes(n))
	} else if sources != nil && isQuick {
		other.recent.Store(newRecentHash(sources, nil))
	}
	if size < 0 || probed*core.LookupCost < size+core.LookupCost || o.hasRanges() && size > core.LookupCost {
		return nil, nil
	}
	other.recent.Store(nil)
	rows := hashInput{types: other.node.Types(), keys: other.keys}
	err := other.access.Lookup(s, m.at, nil, func(b *vector.Batch, _ []int32) error {
		rows.add(b)
		if rows.outgrows(s) {
			return core.ErrStopped
		}
		return nil
	})
	rows.release(s)
	cache.tooLarge = errors.Is(err, core.ErrStopped)
	if cache.tooLarge {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	s.HashedBytes += rows.size
	s.Work.Resize(&s.Hashed, s.HashedBytes)
	cache.table = o.newHashTable(1-m.side, rows.all())
	if sources != nil {
		s.Store.KeepRecent(cache.table, cache.table.memorySize())
		other.recent.Store(newRecentHash(sources, cache.table))
	}
	return cache.table, nil
}

func (m *pathMatcher) candidates(b *vector.Batch, visit func(own, other selection, count int) error) error {
	table, err := m.hashed(b.Len)
	if err != nil {
		return err
	} else if table != nil {
		return table.candidates(b, visit)
	}
	o, other := m.join, m.join.sides[1-m.side]
	wanted, rows := o.probesOf(m.side, b)
	found := func(matches *vector.Batch, probeRows []int32) error {
		return visit(selection{b, rows}.narrowed(probeRows), selection{batch: matches}, matches.Len)
	}
	if o.hasRanges() {
		ranges, err := o.rangesFor(m.step, m.side, m.at, b)
		if err != nil {
			return err
		}
		return other.arranged.LookupRanges(m.step, m.at, ranges, found)
	} else if wanted.Count == 0 {
		return nil
	}
	return other.access.Lookup(m.step, m.at, wanted, found)
}

func (m *pathMatcher) hasKeys(b *vector.Batch) ([]bool, error) {
	if counts := m.join.sides[1-m.side].counts; counts != nil {
		return counts.has(m.step, m.at, m.side, b)
	}
	found := make([]bool, b.Len)
	return found, m.candidates(b, func(own, _ selection, _ int) error {
		own.mark(found)
		return nil
	})
}
