package operators

import (
	"errors"

	"github.com/deltaloom/deltaloom/internal/vector"
)

// pathMatcher matches rows of one side against the other side as it is at one moment.
// It looks keys up until there have been so many that hashing the other side is cheaper.
type pathMatcher struct {
	step *step
	join *join
	// side is the side of the rows that it is given.
	side int
	at   moment
}

type probeCache struct {
	probed   int64
	table    *hashTable
	tooLarge bool
}

// lookupCost is about how many rows can be hashed in the time of one look-up.
const lookupCost = 12

func (o *join) matcher(s *step, d int, at moment) matcher { return &pathMatcher{s, o, d, at} }

// hashed returns the other side as a hash table, or nil if that is not worth it for n more probes.
func (m *pathMatcher) hashed(n int) (*hashTable, error) {
	s, o := m.step, m.join
	other := o.sides[1-m.side]
	cache := &other.cache.in(s)[m.at]
	if cache.table != nil || cache.tooLarge {
		return cache.table, nil
	}
	size := other.path.size(s, m.at)
	if cache.probed += int64(n); size < 0 || cache.probed*lookupCost < size+lookupCost || len(o.ranges) > 0 && size > lookupCost {
		return nil, nil
	}
	rows := vector.EmptyBatch(other.node.Types())
	err := other.path.lookup(s, m.at, nil, func(b *vector.Batch, _ []int32) error {
		if rows.Append(b); o.outgrows(s, rows) {
			return errStopped
		}
		return nil
	})
	if cache.tooLarge = errors.Is(err, errStopped); cache.tooLarge {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	cache.table = o.newHashTable(1-m.side, rows)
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
	found := func(matches *vector.Batch, owners []int32) error {
		return visit(selection{b, rows}.narrowed(owners), selection{batch: matches}, matches.Len)
	}
	if len(o.ranges) > 0 {
		return other.stored.lookupRanges(m.step, m.at, o.rangesFor(m.side, b), found)
	} else if wanted.count == 0 {
		return nil
	}
	return other.path.lookup(m.step, m.at, wanted, found)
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
