package rewrite

import (
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
)

func isCoarserSet(n *node) bool { return len(n.FinestKeys) > len(n.Keys) }

// rollUpSets computes the coarser sets of a CUBE or ROLLUP from the groups of its finest set. Each gets
// a copy of that aggregate, and the physical plan runs only one of those, so the input is read once.
func (r rewriter) rollUpSets(root *node) *node {
	if r.Maintained && r.holdsOnlyCopy(root) {
		return root
	}
	return root.Transform(func(n *node) *node {
		if !isCoarserSet(n) || !n.Free().IsEmpty() || !logical.All(n.Aggregates, r.rollsUp) {
			return n
		}
		finest := n.Copy()
		finest.Keys, finest.Defines = n.FinestKeys, r.Fresh(n.Defines)
		rows := r.Rows(n.Input())
		if rows > fewFacts && r.Rows(finest)*leastShrinkage > rows && !n.Any(isJoin) {
			return n
		}
		coarser := &node{Op: logical.Aggregate, Inputs: []*node{finest}, Keys: n.Keys, Defines: r.Fresh(n.Defines)}
		var results []*expr.Expr
		for i, call := range n.Aggregates {
			combined, result := r.rolledUp(call.Func, finest.Defines[i], coarser.Defines[i])
			coarser.Aggregates, results = append(coarser.Aggregates, combined), append(results, result)
		}
		return logical.Extend(coarser, n.Defines, results)
	})
}

// rollsUp reports whether a call's results for some groups give exactly its result for all their rows.
func (r rewriter) rollsUp(call plan.AggregateCall) bool {
	isExtreme := call.Func == plan.Min || call.Func == plan.Max
	return isExtreme || !call.Distinct && (call.Func == plan.Count || call.Func == plan.Sum && r.isExact(call.Args[0]))
}

// rolledUp returns the call that combines the results in part into the new column total, and the value that the query wants.
func (r rewriter) rolledUp(fn plan.AggregateFunc, part, total id) (plan.AggregateCall, *expr.Expr) {
	if fn == plan.Min || fn == plan.Max {
		return plan.AggregateCall{Func: fn, Args: []id{part}}, r.Ref(total)
	}
	r.Columns[total].Type = vector.Numeric.Type()
	result := logical.Must(expr.Cast(r.Ref(total), r.Columns[part].Type, expr.Explicit))
	if fn == plan.Count {
		result = logical.Must(expr.Coalesce(result, logical.BigInt(0)))
	}
	return plan.AggregateCall{Func: plan.Sum, Args: []id{part}}, result
}
