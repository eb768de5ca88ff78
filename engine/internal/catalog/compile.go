package catalog

import (
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/operators"
	"github.com/deltaloom/deltaloom/planner"
)

// CompileQuery takes a bound plan through physical planning, to operators that compute its result.
func CompileQuery(bound *plan.Node, functions *expr.Registry) (*operators.Query, error) {
	p, err := planner.Physical(bound, physical.Query)
	if err != nil {
		return nil, err
	}
	return operators.CompileQuery(p, functions)
}

// CompileView is CompileQuery for operators that maintain the result, in state marked with the fingerprint.
func CompileView(bound *plan.Node, functions *expr.Registry, fingerprint uint64) (*operators.View, error) {
	p, err := planner.Physical(bound, physical.View)
	if err != nil {
		return nil, err
	}
	return operators.CompileView(p, functions, fingerprint)
}

// PhysicalPlan says what an Incremental table stores. It needs none of the application's functions.
func (d *Dynamic) PhysicalPlan() (*physical.Plan, error) {
	return planner.Physical(d.Plan, physical.View)
}
