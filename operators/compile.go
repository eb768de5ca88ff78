package operators

import (
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// compile makes the operators of a plan. measures is nil unless the program is for EXPLAIN ANALYZE.
func compile(p *physical.Plan, functions *expr.Registry, measures *profile) (*program, error) {
	return newCompiler(p, functions, measures, newOperator).finish()
}

// newOperator hands a node to the family that runs it.
func newOperator(c *compiler, n *physical.Node) operator {
	switch op := n.Op.(type) {
	case *physical.Scan:
		return newScan(c, n, op)
	case physical.Values:
		return newValues(c, n)
	case physical.Clock:
		return clock{}
	case physical.Filter:
		return newFilter(c, n)
	case physical.Project:
		return newProject(c, n)
	case physical.Unnest:
		return newUnnest(c, n)
	case physical.UnionAll:
		return newUnion(c, n)
	case physical.Replicate:
		return newReplicate(c, n)
	case *physical.Join:
		return newJoin(c, n, op)
	case *physical.DimensionJoin:
		return newDimensionJoin(c, n, op)
	case physical.NewFacts:
		return newArrivals(c)
	case *physical.Aggregate:
		return newAggregate(c, n, op)
	case physical.Sort:
		return newSort(c, n)
	case *physical.TopN:
		return newTopN(c, n, op)
	case *physical.Window:
		return newWindow(c, n, op)
	case physical.Iteration:
		return newIteration(c, n)
	case *physical.Fixpoint:
		return newFixpoint(c, n, op)
	case physical.WorkTable:
		return newWorkTable(c, n, op)
	}
	c.fail(sqlerr.New(sqlerr.Internal, "no operator runs a %T", n.Op))
	return empty{}
}
