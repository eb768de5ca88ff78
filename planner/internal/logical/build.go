package logical

import (
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Fresh returns new columns with the names and types of ids.
func (c *Context) Fresh(ids []ID) []ID {
	return Each(ids, func(id ID) ID {
		column := c.Columns[id]
		return c.Add(Column{Name: column.Name, Type: column.Type, Sequential: column.Sequential, ASCIILetters: column.ASCIILetters})
	})
}

// DistinctOn returns the different values of keys in input.
func (c *Context) DistinctOn(input *Node, keys []ID) *Node {
	if len(keys) == 0 {
		// Without a key, an empty input would give a row.
		input, keys = c.Materialize(input, expr.Bool(true))
	}
	return &Node{Op: Aggregate, Inputs: []*Node{input}, Keys: WithoutRepeats(keys)}
}

// Matching returns the conditions that two rows are not distinct.
func (c *Context) Matching(left, right []ID) []*expr.Expr {
	conds := make([]*expr.Expr, len(left))
	for i := range left {
		conds[i] = Must(expr.Same(c.Ref(left[i]), c.Ref(right[i])))
	}
	return conds
}

// RowCounts returns the values of an OFFSET and a LIMIT, either of which may be
// nil. No limit is -1. If one is no constant, it fails, saying where that is.
func RowCounts(offset, limit *expr.Expr, where string) (skipped, kept int64) {
	value := func(e *expr.Expr, absent int64) int64 {
		if e == nil {
			return absent
		}
		if e.Op != expr.OpConst {
			Fail(sqlerr.Unsupported("a LIMIT or OFFSET that is not a constant %s", where))
		}
		return e.Value.Words[0]
	}
	return value(offset, 0), value(limit, -1)
}

// SortAsTopN returns the TopN that keeps the same rows as a Sort.
func SortAsTopN(sort *Node, where string) *Node {
	top := &Node{Op: TopN, Inputs: sort.Inputs, Order: sort.Order, Ties: sort.Ties, Rank: "row_number"}
	top.Offset, top.Limit = RowCounts(sort.Exprs[0], sort.Exprs[1], where)
	return top
}
