package logical

import (
	"math"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/planner/internal/schema"
)

// Guesses for what no statistic covers.
const (
	emptyTableRows     = 1000
	unnestRows         = 10
	recursionRounds    = 10
	equalSelectivity   = 0.1
	rangeSelectivity   = 0.33
	defaultSelectivity = 0.25
	rowsPerGroup       = 10
	// maxRows keeps a long chain of cross joins finite, as JSON requires.
	maxRows = 1e30
)

// TableRows estimates the size of a table. A maintained plan is often made
// before its tables are filled, and outlives that.
func (c *Context) TableRows(table *schema.Relation) float64 {
	if c.Maintained && table.Rows == 0 {
		return emptyTableRows
	}
	return max(table.Rows, 1)
}

// Rows estimates how many rows a node has. It is at least 1.
func (c *Context) Rows(n *Node) float64 {
	return n.derived.rows.get(func() float64 {
		if n.AtMostOneRow() {
			return 1
		}
		return min(max(c.estimateRows(n), 1), maxRows)
	})
}

func (c *Context) estimateRows(n *Node) float64 {
	switch n.Op {
	case Scan:
		return c.TableRows(n.Table)
	case Values:
		return float64(len(n.Rows))
	case WorkTable:
		return unnestRows
	case UnionAll:
		total := 0.0
		for _, input := range n.Inputs {
			total += c.Rows(input)
		}
		return total
	case Join:
		return c.joinRows(n)
	}
	rows := c.Rows(n.Input())
	switch n.Op {
	case Filter:
		for _, cond := range n.Conds {
			rows *= c.selectivity(cond)
		}
	case Unnest:
		rows *= seriesLength(n)
	case Recursive:
		rows += recursionRounds * c.Rows(n.Inputs[1])
	case Aggregate:
		rows = c.groups(n.Keys, rows)
	case TopN:
		if n.Limit >= 0 {
			rows = min(rows, c.groups(n.Keys, rows)*float64(n.Limit))
		}
	case Sort:
		if limit := n.Exprs[1]; limit != nil && limit.Op == expr.OpConst && !IsNullConst(limit) {
			rows = min(rows, float64(limit.Value.Words[0]))
		}
	}
	return rows
}

func seriesLength(n *Node) float64 {
	isInteger := func(e *expr.Expr) bool { return e.Op == expr.OpConst && e.Type.Kind.IsInteger() }
	if n.Function == "generate_series" && len(n.Exprs) == 2 && All(n.Exprs, isInteger) {
		return float64(n.Exprs[1].Value.Words[0]) - float64(n.Exprs[0].Value.Words[0]) + 1
	}
	return unnestRows
}

func (c *Context) groups(keys []ID, rows float64) float64 {
	groups := 1.0
	for _, id := range keys {
		column := c.Columns[id]
		switch {
		case column.Distinct > 0:
			groups *= column.Distinct
		case column.AtMost > 0:
			groups *= min(column.AtMost, max(rows/rowsPerGroup, 1))
		default:
			groups *= max(rows/rowsPerGroup, 1)
		}
	}
	return min(groups, rows)
}

func (c *Context) joinRows(n *Node) float64 {
	left, right := c.Rows(n.Inputs[0]), c.Rows(n.Inputs[1])
	inner := left * right * c.joinSelectivity(n.Conds, n.Inputs[0], n.Inputs[1])
	switch n.Kind {
	case plan.Inner:
		if n.MatchesOnce(1) {
			inner = min(inner, left)
		}
		if n.MatchesOnce(0) {
			inner = min(inner, right)
		}
		return inner
	case plan.Left:
		if !n.MatchesOnce(1) {
			return max(inner, left)
		}
	case plan.Full:
		return max(inner, left, right)
	case plan.Semi:
		return min(inner, left/2)
	case plan.Anti:
		return left / 2
	}
	return left
}

// joinSelectivity estimates the share of pairs of rows that conds accept.
func (c *Context) joinSelectivity(conds []*expr.Expr, left, right *Node) float64 {
	others, combinations, widest := 1.0, 1.0, 1.0
	for _, cond := range conds {
		equality, ok := Across(cond, left.Outputs(), right.Outputs())
		if !ok {
			others *= c.selectivity(cond)
			continue
		}
		values := c.keyValues(equality)
		if values == 0 {
			values = min(c.Rows(left), c.Rows(right))
		}
		combinations, widest = combinations*values, max(widest, values)
	}
	// The columns of a composite key are rarely independent: it is more likely
	// that they identify a row of the smaller input.
	return others / min(combinations, max(widest, min(c.Rows(left), c.Rows(right))))
}

// keyValues estimates the size of the domain of a join key, or returns 0.
func (c *Context) keyValues(equality Equality) float64 {
	distinct, atMost := 0.0, math.Inf(1)
	for _, side := range []*expr.Expr{equality.Left, equality.Right} {
		if column, ok := c.underlying(side); ok {
			distinct = max(distinct, column.Distinct)
			if column.AtMost > 0 {
				atMost = min(atMost, column.AtMost)
			}
		}
	}
	if distinct == 0 && !math.IsInf(atMost, 1) {
		return atMost
	}
	return distinct
}

// underlying returns the column that e is, perhaps after a cast.
func (c *Context) underlying(e *expr.Expr) (Column, bool) {
	for e.Op == expr.OpCast {
		e = e.Args[0]
	}
	if e.Op != expr.OpColumn {
		return Column{}, false
	}
	return c.Columns[e.Index], true
}

func (c *Context) selectivity(cond *expr.Expr) float64 {
	switch {
	case cond.Op == expr.OpAnd:
		share := 1.0
		for _, arg := range cond.Args {
			share *= c.selectivity(arg)
		}
		return share
	case cond.Op == expr.OpOr:
		rejected := 1.0
		for _, arg := range cond.Args {
			rejected *= 1 - c.selectivity(arg)
		}
		return 1 - rejected
	case cond.Op == expr.OpIn:
		return min(c.equalShare(cond.Args[:1])*float64(len(cond.Args)-1), 0.9)
	case IsCall(cond, "not"):
		return 1 - c.selectivity(cond.Args[0])
	case IsCall(cond, "="), IsCall(cond, NotDistinct):
		return c.equalShare(cond.Args)
	case IsCall(cond, "<>"), IsCall(cond, "is_not_null"):
		return 1 - equalSelectivity
	case IsComparison(cond):
		return rangeSelectivity
	}
	return defaultSelectivity
}

func (c *Context) equalShare(sides []*expr.Expr) float64 {
	for _, side := range sides {
		if column, ok := c.underlying(side); ok && column.Distinct > 0 {
			return 1 / max(column.Distinct, 1)
		}
	}
	return equalSelectivity
}
