package rewrite

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
)

// facts returns conditions that hold for every row of n.
func facts(n *node) []*expr.Expr {
	switch n.Op {
	case logical.Filter:
		return slices.Concat(n.Conds, facts(n.Input()))
	case logical.Map, logical.Unnest, logical.Sort, logical.TopN, logical.Window:
		return facts(n.Input())
	case logical.Aggregate:
		kept, _ := logical.Partition(facts(n.Input()), func(e *expr.Expr) bool {
			return len(n.Keys) > 0 && logical.Reads(e).Within(n.Outputs())
		})
		return kept
	case logical.Join:
		switch n.Kind {
		case plan.Inner:
			return slices.Concat(n.Conds, facts(n.Inputs[0]), facts(n.Inputs[1]))
		case plan.Full:
			return nil
		}
		return facts(n.Input())
	}
	return nil
}

// classes groups columns that are equal to one another.
type classes map[id]id

func (c classes) find(column id) id {
	parent, ok := c[column]
	if !ok {
		return column
	}
	c[column] = c.find(parent)
	return c[column]
}

// equalColumns returns the classes that conds imply.
func equalColumns(conds []*expr.Expr) classes {
	equal := classes{}
	for _, cond := range conds {
		if q, ok := logical.AsEquality(cond); ok && q.Left.Op == expr.OpColumn && q.Right.Op == expr.OpColumn {
			if a, b := equal.find(q.Left.Index), equal.find(q.Right.Index); a != b {
				equal[a] = b
			}
		}
	}
	return equal
}

// restricted returns the position in e.Args of the column that e compares with
// fixed values, or -1 if e is anything else.
func restricted(e *expr.Expr) int {
	if !logical.IsComparison(e) && e.Op != expr.OpIn {
		return -1
	}
	position := slices.IndexFunc(e.Args, func(arg *expr.Expr) bool { return arg.Op == expr.OpColumn })
	for i, arg := range e.Args {
		if i != position && arg.Op != expr.OpConst && arg.Op != expr.OpParam {
			return -1
		}
	}
	return position
}

// inferred returns new conditions on the columns of one input of a join. They
// follow from known, which holds for each pair of rows that the conditions on match.
func inferred(known, on []*expr.Expr, columns logical.Set) []*expr.Expr {
	var all logical.ExprList
	for _, cond := range known {
		all.Add(cond)
	}
	before := len(all.Exprs)
	equal := equalColumns(known)
	for _, cond := range on {
		if implied := impliedOn(cond, columns); implied != nil {
			all.Add(implied)
		}
		equality, ok := logical.AsEquality(cond)
		if !ok {
			continue
		}
		for _, key := range []*expr.Expr{equality.Left, equality.Right} {
			if key.Op != expr.OpColumn || !columns.Has(key.Index) {
				continue
			}
			for _, fact := range known {
				i := restricted(fact)
				if i >= 0 && fact.Args[i].Type.Kind == key.Type.Kind && equal.find(fact.Args[i].Index) == equal.find(key.Index) {
					args := slices.Clone(fact.Args)
					args[i] = key
					all.Add(logical.WithArgs(fact, args))
				}
			}
		}
	}
	return all.Exprs[before:]
}
