package operators

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/operators/internal/access"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

// retractByKey returns the result without the rows that have the keys of the key-preserved
// table's deleted rows, and leaves those out of the step.
func (v *View) retractByKey(s *core.Step, result *state.Table) (*state.Table, error) {
	spec := v.keyPreserved.Scan.Bound.Scan
	old, current := s.Before.Inputs[spec.Table], s.Inputs[spec.Table]
	_, deleted := current.ChangedSince(old)
	if deleted == 0 || access.SeesNoChange(spec, old, current) {
		return result, nil
	}
	matcher, err := result.NewMatcher(s.Work)
	if err != nil || !matcher.IsKeyed() || !slices.Equal(matcher.Needs(), v.program.Plan.Root.Bound.ShortestKey()) {
		return result, err
	}
	preserved := v.program.OperatorOf(v.keyPreserved.Scan).(*access.Scan)
	s.Retracted = preserved
	w := result.NewWriter()
	gathered := retractionBuffer{context: s.Context, use: func(b *vector.Batch) error { return w.DeleteKeys(matcher, b) }}
	if err := preserved.Deletions(s, old, current, v.keyPreserved.Slots, gathered.add); err != nil {
		return nil, err
	}
	if err := gathered.flush(); err != nil {
		return nil, err
	}
	kept, err := w.Finish()
	if err != nil {
		return nil, err
	}
	s.Stats.RowsChanged += result.Rows() - kept.Rows()
	return kept, nil
}
