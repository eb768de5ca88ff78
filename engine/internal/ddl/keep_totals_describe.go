package ddl

import (
	"slices"
	"strconv"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
)

// total is an aggregate node, with what tells its columns apart.
type total struct {
	node    *plan.Node
	columns []totalColumn
	// filter is the conditions on the rows that it counts, in terms of their slots.
	filter string
}

// names lists the table's columns that are computed from it.
func (t total) names() (names []string) {
	for _, column := range t.columns {
		names = append(names, column.shownIn...)
	}
	return names
}

type totalColumn struct {
	// kind is what has to stay the same, such as "sum" or "key of type text".
	kind string
	// shownIn names the table's columns that are computed from it.
	shownIn []string
	// formula is what it takes from the rows, in terms of their slots.
	formula string
}

func (c totalColumn) String() string {
	if len(c.shownIn) == 0 {
		return c.kind
	}
	return c.kind + " in column " + c.shownIn[0]
}

func describeTotal(entry *catalog.Entry, n *plan.Node) total {
	t, inputs := total{node: n}, formulas(n.Inputs[0])
	for i, key := range n.Aggregate.Keys {
		t.columns = append(t.columns, totalColumn{kind: "key of type " + n.Columns[i].Type.String(), formula: inputs[key]})
	}
	for _, call := range n.Aggregate.Calls {
		column := totalColumn{kind: string(call.Func)}
		if call.Distinct && call.Func != plan.Min && call.Func != plan.Max {
			column.kind += " of distinct values"
		}
		for _, col := range callInputs(call) {
			column.formula += inputs[col] + ";"
		}
		t.columns = append(t.columns, column)
	}
	n.Walk(func(below *plan.Node) {
		if below.Filter != nil {
			t.filter += expr.Format(below.Filter.Predicate, formulas(below)) + ";"
		}
	})
	reaching := sources(entry.Dynamic.Plan, n)
	for _, shown := range entry.Columns {
		for _, col := range reaching[shown.Slot] {
			t.columns[col].shownIn = append(t.columns[col].shownIn, shown.Name)
		}
	}
	return t
}

func callInputs(call plan.AggregateCall) []int {
	cols := slices.Clone(call.Args)
	for _, key := range call.OrderBy {
		cols = append(cols, key.Column)
	}
	if call.Filter != nil {
		cols = append(cols, *call.Filter)
	}
	return cols
}

// formulas writes each column of a node in terms of the slots that it is computed from.
func formulas(n *plan.Node) (texts []string) {
	var below []string
	for _, input := range n.Inputs {
		below = append(below, formulas(input)...)
	}
	for col := range n.Columns {
		switch {
		case n.Scan != nil:
			texts = append(texts, strconv.FormatUint(n.Scan.Table, 10)+"."+strconv.Itoa(n.Scan.Slots[col]))
		case n.Project != nil:
			texts = append(texts, expr.FormatOperand(n.Project.Exprs[col], below))
		case n.Join != nil && n.Join.Output[col] < len(below):
			texts = append(texts, below[n.Join.Output[col]])
		case n.Join == nil && col < len(below):
			texts = append(texts, below[col])
		default:
			texts = append(texts, "#"+strconv.Itoa(col))
		}
	}
	return texts
}

// sources lists, for each column of n, the columns of a node below it from which that is computed.
func sources(n, origin *plan.Node) [][]int {
	var below [][]int
	for _, input := range n.Inputs {
		below = append(below, sources(input, origin)...)
	}
	out := make([][]int, len(n.Columns))
	for col := range out {
		for _, read := range columnsRead(n, col) {
			if read < len(below) {
				out[col] = append(out[col], below[read]...)
			}
		}
		if n == origin {
			out[col] = []int{col}
		}
		out[col] = slices.Compact(slices.Sorted(slices.Values(out[col])))
	}
	return out
}

// columnsRead lists what a node's column is computed from, among the columns of all its inputs laid end to end.
func columnsRead(n *plan.Node, col int) (read []int) {
	switch {
	case n.Project != nil:
		return expr.Columns(n.Project.Exprs[col])
	case n.Join != nil && (n.Join.Kind != plan.Mark || n.Join.Output[col] < len(n.Inputs[0].Columns)):
		return []int{n.Join.Output[col]}
	case n.Join != nil:
		return nil
	case n.Aggregate != nil && col < len(n.Aggregate.Keys):
		return []int{n.Aggregate.Keys[col]}
	case n.Aggregate != nil:
		return n.Aggregate.Calls[col-len(n.Aggregate.Keys)].Args
	case n.UnionAll != nil:
		for i := range n.Inputs {
			read = append(read, i*len(n.Columns)+col)
		}
		return read
	}
	return []int{col}
}
