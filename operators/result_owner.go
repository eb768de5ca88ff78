package operators

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
)

// owner is a scan whose unique key is also the result's, as a fact table's is after joins
// to its dimensions. A deleted row takes with it the result row under its key, if
// there is one, so it need not go through the plan.
type owner struct {
	scan *scan
	// slots are the table's slots for the result's key.
	slots []int
}

// findOwner returns the scan that cols of op come from, if they are unique there
// and nothing else reads its changes. Otherwise it returns nil.
func findOwner(op operator, cols []int) *owner {
	if len(cols) == 0 {
		return nil
	}
	switch op := op.(type) {
	case *scan:
		if isUniqueOn(op.node, cols) {
			return &owner{op, vector.Pick(op.node.Scan.Slots, cols)}
		}
	case *filter:
		return findOwner(op.input, cols)
	case *project:
		return findOwner(op.input, op.inputColumns(cols))
	case *join:
		d, sources := op.sideOf(cols)
		// The right side's deleted rows are also retracted with deleted rows of the left.
		if side := op.sides[d]; d == left && op.kind() != plan.Full && side.stored == nil && side.counts == nil {
			return findOwner(side.op, sources)
		}
	}
	return nil
}

// retract returns the result without the rows of the owner's deleted rows, and leaves those out of the step.
func (o *owner) retract(s *step, result *state.Table, key []int) (*state.Table, error) {
	id := o.scan.node.Scan.Table
	old, current := s.before.Inputs[id], s.inputs[id]
	if _, deleted := current.ChangedSince(old); deleted == 0 || o.scan.seesNoChange(old, current) {
		return result, nil
	}
	matcher, err := result.NewMatcher(s.work)
	if err != nil || !matcher.IsKeyed() || !slices.Equal(matcher.Needs(), key) {
		return result, err
	}
	s.retracted = o.scan
	w := result.NewWriter()
	gathered := gathering{context: s.Context, use: func(b *vector.Batch) error {
		ids, err := matcher.WithKeys(b)
		if err != nil {
			return err
		}
		s.Stats.RowsChanged += int64(len(ids))
		return w.Delete(ids)
	}}
	if err := o.scan.deletions(s, old, current, o.slots, gathered.add); err != nil {
		return nil, err
	}
	if err := gathered.flush(); err != nil {
		return nil, err
	}
	return w.Finish()
}
