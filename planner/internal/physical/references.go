package physical

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
)

// references gives a top-N a second input, with only what its references are made of, and a way back to the rows.
func (p *planner) references(n *physical.Node) *physical.References {
	spec := n.Bound.TopN
	o := &physical.References{Rows: pathByRowID(n.Inputs[0])}
	cols := slices.Clone(spec.PartitionBy)
	for _, key := range spec.OrderBy[:spec.ReferenceKeys] {
		cols, key.Column = append(cols, key.Column), len(cols)
		o.Order = append(o.Order, key)
	}
	n.Inputs = append(n.Inputs, p.lower(withRowID(n.Inputs[0].Bound, cols)))
	return o
}

// retractByResultKey spares a top-N that a view ends in from fetching the whole of each row that it retracts.
func (p *planner) retractByResultKey(n *physical.Node, key []int) {
	switch op := n.Op.(type) {
	case physical.Project:
		if sources := projectedFrom(n.Bound, plan.FirstColumns(len(n.Bound.Columns))); sources != nil {
			p.retractByResultKey(n.Inputs[0], vector.Pick(sources, key))
		}
	case *physical.TopN:
		input := n.Inputs[0].Bound
		if op.References == nil || len(key) == 0 || n.Sharing != physical.Unshared {
			return
		}
		fetched := slices.DeleteFunc(slices.Clone(key), func(col int) bool { return col == len(input.Columns) }) // the rank
		n.Inputs = append(n.Inputs, p.lower(withRowID(input, fetched)))
		op.References.ResultKey, op.References.KeyRows = fetched, pathByRowID(n.Inputs[2])
	}
}

func pathByRowID(n *physical.Node) *physical.AccessPath {
	path := &physical.AccessPath{Node: n, ByRowID: true}
	for _, input := range n.Inputs {
		path.Inputs = append(path.Inputs, pathByRowID(input))
	}
	return path
}

// withRowID returns a plan for some columns of n, followed by the row id. n is a scan under any filters and projections.
func withRowID(n *plan.Node, cols []int) *plan.Node {
	rowID := plan.Column{Name: "row id", Type: vector.Int8.Type()}
	narrow := &plan.Node{Columns: append(vector.Pick(n.Columns, cols), rowID), Rows: n.Rows}
	if n.Scan != nil {
		narrow.Scan = &plan.Scan{Table: n.Scan.Table, Name: n.Scan.Name, Slots: append(vector.Pick(n.Scan.Slots, cols), plan.RowID)}
		return narrow
	}
	var read []int
	remap := func(e *expr.Expr) *expr.Expr {
		return expr.Remap(e, func(col int) int {
			if !slices.Contains(read, col) {
				read = append(read, col)
			}
			return slices.Index(read, col)
		})
	}
	narrow.Project = &plan.Project{}
	for _, col := range cols {
		value := expr.Column(col, n.Columns[col].Type)
		if n.Project != nil {
			value = n.Project.Exprs[col]
		}
		narrow.Project.Exprs = append(narrow.Project.Exprs, remap(value))
	}
	var predicate *expr.Expr
	if n.Filter != nil {
		predicate = remap(n.Filter.Predicate)
	}
	input := withRowID(n.Inputs[0], read)
	if predicate != nil {
		input = &plan.Node{Inputs: []*plan.Node{input}, Columns: input.Columns, Rows: n.Rows, Filter: &plan.Filter{Predicate: predicate}}
	}
	narrow.Inputs, narrow.Project.Exprs = []*plan.Node{input}, append(narrow.Project.Exprs, expr.Column(len(read), rowID.Type))
	return narrow
}
