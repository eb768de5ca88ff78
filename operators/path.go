package operators

import (
	"github.com/deltaloom/deltaloom/internal/keys"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/vector"
)

// moment picks which rows of an operator a look-up sees.
type moment int

const (
	before moment = iota
	after
	// kept is the rows that the step neither retracts nor inserts.
	kept
)

// probes asks a path for rows: each of count probes has a value in every one of
// cols. A nil *probes asks for all rows, and is allowed if size is not negative.
type probes struct {
	count int
	cols  []*vector.Vector
}

func (p *probes) keys() keys.Keys { return keys.Of(p.count, p.cols...) }

// finder receives rows, with positive weights, and the number of the probe that each matched.
type finder = func(rows *vector.Batch, owners []int32) error

// path finds an operator's rows by the values of some of its columns.
type path interface {
	lookup(s *step, at moment, p *probes, found finder) error
	// size is the cost in rows of reading everything, or negative if that is not possible.
	size(s *step, at moment) int64
}

// searchable is an operator that may be able to find its rows without storing them.
type searchable interface {
	// canSearch reports whether search would work. withNulls says that probes may hold NULLs.
	canSearch(cols []int, withNulls bool) bool
	search(c *compiler, cols []int) path
}

func canSearch(op operator, cols []int, withNulls bool) bool {
	searcher, ok := op.(searchable)
	return ok && len(cols) > 0 && searcher.canSearch(cols, withNulls)
}

func search(c *compiler, op operator, cols []int) path { return op.(searchable).search(c, cols) }

// isUniqueOn reports whether no two rows of n agree on cols.
func isUniqueOn(n *plan.Node, cols []int) bool {
	among := map[int]bool{}
	for _, col := range cols {
		among[col] = true
	}
	for _, unique := range n.Unique {
		if len(rowsWhere(len(unique), func(i int) bool { return among[unique[i]] })) == len(unique) {
			return true
		}
	}
	return false
}

// pickOwners follows a selection of rows. owners is nil in a read of all rows.
func pickOwners(owners, rows []int32) []int32 {
	if owners == nil || rows == nil {
		return owners
	}
	return vector.Pick(owners, rows)
}
