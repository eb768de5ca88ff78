package expr

import "github.com/deltaloom/deltaloom/internal/expr/builtin"

// trueRows returns the rows in scope for which n is true.
func trueRows(n node, s scope) ([]int32, error) {
	switch n := n.(type) {
	case *logicalNode:
		if n.decisive == 0 {
			return n.narrow(s)
		}
	case *boundNode:
		if rows, ok := n.filter(s); ok {
			return rows, nil
		}
	}
	values, err := n.eval(s)
	if err != nil {
		return nil, err
	}
	rows := spread(values, s.len).TrueRows(nil)
	if s.rows != nil {
		for i, position := range rows {
			rows[i] = s.rows[position]
		}
	}
	return rows, nil
}

// narrow returns the rows for which an AND is true. Unlike eval, it is done with a row once that is NULL.
func (n *logicalNode) narrow(s scope) (rows []int32, err error) {
	for _, arg := range n.args {
		if rows, err = trueRows(arg, s); len(rows) == 0 {
			return nil, err
		}
		s = s.only(rows)
	}
	return rows, nil
}

// boundNode is the commonest filter: a column compared with a constant or parameter.
type boundNode struct {
	*callNode
	op     builtin.Comparison
	column int
	bound  node
}

// withBound returns call, the compiled form of e, as a boundNode if it is one.
func withBound(e *Expr, call *callNode) node {
	op, ok := builtin.Comparisons[e.Name]
	for side := 0; ok && side < 2; side, op = side+1, op.Reversed() {
		if column, other := e.Args[side], e.Args[1-side]; column.Op == OpColumn && (other.Op == OpConst || other.Op == OpParam) {
			return &boundNode{callNode: call, op: op, column: column.Index, bound: call.args[1-side]}
		}
	}
	return call
}

// filter reports false if the rows must be found by eval, which also raises any error.
func (n *boundNode) filter(s scope) ([]int32, bool) {
	bound, err := n.bound.eval(s)
	if err != nil || n.column >= len(s.cols) {
		return nil, false
	}
	return n.op.Filter(s.cols[n.column], bound, s.rows)
}
