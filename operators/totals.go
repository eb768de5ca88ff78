package operators

import (
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/operators/internal/aggregate"
	"github.com/deltaloom/deltaloom/state"
)

// Carry says that an aggregate goes on from one of an earlier plan.
type Carry = aggregate.Carry

// Inheriting returns a copy of the view whose Rebuild starts some aggregates from the state of an earlier plan.
// Their new calls take in the counted rows that are left, and the result stands for the rows that
// the earlier state had seen, so that the next refresh gives all calls the rest.
func (v *View) Inheriting(earlier *physical.Plan, from *state.Derived, carries []Carry) (*View, error) {
	old, err := compile(earlier, expr.Unbound, nil)
	if err != nil {
		return nil, err
	}
	heir := *v
	heir.program = new(*v.program)
	heir.program.Stateful, err = aggregate.Inherit(v.program.Stateful, old.Stateful, from, carries)
	return &heir, err
}
