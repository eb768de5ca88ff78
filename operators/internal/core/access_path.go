package core

import (
	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/state"
)

// Moment picks which rows of an operator a look-up sees.
type Moment int

// The moments of a step.
const (
	Before Moment = iota
	After
	// Kept is the rows that the step neither retracts nor inserts.
	Kept
)

// Probes asks an access path for rows: each of Count probes has a value in every one of
// Cols. A nil *Probes asks for all rows, and is allowed if Size is not negative.
type Probes struct {
	Count int
	Cols  []*vector.Vector
}

// Keys returns the key of each probe.
func (p *Probes) Keys() keys.Keys { return keys.Of(p.Count, p.Cols...) }

// FoundFunc receives rows, with positive weights, and the number of the probe that each matched.
type FoundFunc = func(rows *vector.Batch, probeRows []int32) error

// AccessPath finds an operator's rows by the values of some of its columns.
type AccessPath interface {
	// Lookup finds the rows that match the probes at a moment.
	Lookup(s *Step, at Moment, p *Probes, found FoundFunc) error
	// Size is the cost in rows of reading everything, or negative if that is not possible.
	Size(s *Step, at Moment) int64
	// Tables returns the versions of tables that alone decide what it finds, or nil if there are no such.
	Tables(s *Step, at Moment) []*state.Table
	// Describe says, for EXPLAIN, where the rows are found.
	Describe(x *Explainer) string
}

// Searchable is an operator that a physical.AccessPath can pass through or end in.
type Searchable interface {
	// Search returns its part of the path, given those of its inputs.
	Search(spec *physical.AccessPath, inputs []AccessPath) AccessPath
}

// PickProbeRows follows a selection of rows. probeRows is nil in a read of all rows.
func PickProbeRows(probeRows, rows []int32) []int32 {
	if probeRows == nil || rows == nil {
		return probeRows
	}
	return vector.Pick(probeRows, rows)
}

// LookupCost is about how many rows can be hashed in the time of one look-up.
const LookupCost = 16

// SplitFound is Split for rows that a look-up has found.
func SplitFound(b *vector.Batch, probeRows []int32, found FoundFunc) error {
	for from := 0; from < b.Len; {
		to := b.PieceEnd(from)
		if err := found(b.Slice(from, to), SliceProbeRows(probeRows, from, to)); err != nil {
			return err
		}
		from = to
	}
	return nil
}

// SliceProbeRows follows a slice of rows.
func SliceProbeRows(probeRows []int32, from, to int) []int32 {
	if probeRows == nil {
		return nil
	}
	return probeRows[from:to]
}
