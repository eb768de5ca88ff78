package operators

import (
	"github.com/deltaloom/deltaloom/internal/keys"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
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
	// tables returns the versions of tables that alone decide what it finds, or nil if there are no such.
	tables(s *step, at moment) []*state.Table
	// describe says, for EXPLAIN, where the rows are found.
	describe(x *explainer) string
}

// searchable is an operator that a physical.AccessPath can pass through or end in.
type searchable interface {
	// search returns its part of the path, given those of its inputs.
	search(spec *physical.AccessPath, inputs []path) path
}

// pickOwners follows a selection of rows. owners is nil in a read of all rows.
func pickOwners(owners, rows []int32) []int32 {
	if owners == nil || rows == nil {
		return owners
	}
	return vector.Pick(owners, rows)
}
