package planner

import (
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	stage "github.com/deltaloom/deltaloom/planner/internal/physical"
)

// Physical decides what each operator of a bound plan stores, borrows and shares. It reads
// nothing but the plan, so it serves for one that a dynamic table stored in an earlier release.
func Physical(root *plan.Node, mode physical.Mode) (*physical.Plan, error) {
	return stage.Plan(root, mode)
}
