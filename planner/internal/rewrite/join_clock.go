package rewrite

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
)

// joinClock makes a maintained plan read the time from a Clock node, so that the
// passing of time is a change of input like any other. Each condition gets its own
// join, which the rule for thresholds may then turn into a sliding window.
func (r rewriter) joinClock(root *node) *node {
	if !r.Maintained {
		return root
	}
	return root.Transform(func(n *node) *node {
		switch {
		case !n.AnyExpr(expr.ReadsClock), isDimension(n): // which reads the time when it matches a row
			return n
		case n.Op == logical.Filter:
			timeless, timed := splitAtClock(n.Conds)
			return r.filterByClock(logical.Where(n.Input(), timeless...), timed)
		case n.IsInner():
			timeless, timed := splitAtClock(n.Conds)
			return r.filterByClock(withConds(n, timeless, n.Inputs...), timed)
		}
		clock, read := r.newClock()
		inputs := slices.Clone(n.Inputs)
		inputs[0] = logical.NewJoin(plan.Inner, inputs[0], clock)
		return n.MapExprs(read).With(inputs...)
	})
}

// splitAtClock returns the conditions that can be tested before any that reads the clock, and the rest.
func splitAtClock(conds []*expr.Expr) (timeless, timed []*expr.Expr) {
	return descend(conds, true, func(e *expr.Expr) (*expr.Expr, bool) { return e, !expr.ReadsClock(e) })
}

func (r rewriter) filterByClock(input *node, conds []*expr.Expr) *node {
	for _, cond := range conds {
		if !expr.ReadsClock(cond) {
			input = logical.Where(input, cond)
			continue
		}
		clock, read := r.newClock()
		input = logical.NewJoin(plan.Inner, input, clock, read(cond))
	}
	return input
}

// newClock returns a Clock node, and a function that makes an expression read it.
func (r rewriter) newClock() (*node, func(*expr.Expr) *expr.Expr) {
	now := r.New("now", vector.TimestampTZ.Type())
	return &node{Op: logical.Clock, Defines: []id{now}}, func(e *expr.Expr) *expr.Expr {
		return expr.Rewrite(e, func(e *expr.Expr) *expr.Expr {
			if expr.IsClock(e) {
				return r.Ref(now)
			}
			return e
		})
	}
}
