package operators

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
)

// retractByKey returns the result without the rows that have the keys of the key-preserved
// table's deleted rows, and leaves those out of the step.
func (v *View) retractByKey(s *step, result *state.Table) (*state.Table, error) {
	spec := v.owner.Scan.Bound.Scan
	old, current := s.before.Inputs[spec.Table], s.inputs[spec.Table]
	if _, deleted := current.ChangedSince(old); deleted == 0 || seesNoChange(spec, old, current) {
		return result, nil
	}
	matcher, err := result.NewMatcher(s.work)
	if err != nil || !matcher.IsKeyed() || !slices.Equal(matcher.Needs(), v.program.plan.Root.Bound.ShortestKey()) {
		return result, err
	}
	preserved := v.program.operatorOf(v.owner.Scan).(*scan)
	s.retracted = preserved
	w := result.NewWriter()
	gathered := gathering{context: s.Context, use: func(b *vector.Batch) error {
		ids, err := matcher.WithKeys(b)
		if err != nil {
			return err
		}
		s.Stats.RowsChanged += int64(len(ids))
		return w.Delete(ids)
	}}
	if err := preserved.deletions(s, old, current, v.owner.Slots, gathered.add); err != nil {
		return nil, err
	}
	if err := gathered.flush(); err != nil {
		return nil, err
	}
	return w.Finish()
}
