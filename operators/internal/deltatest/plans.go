package deltatest

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
)

// Integer and Bigint are columns of those types.
var (
	Integer = plan.Column{Type: vector.Int4.Type()}
	Bigint  = plan.Column{Type: vector.Int8.Type()}
)

// Scan reads some columns of a table.
func Scan(table uint64, slots ...int) *plan.Node {
	n := &plan.Node{
		Scan:    &plan.Scan{Table: table, Slots: slots},
		Columns: slices.Repeat([]plan.Column{Integer}, len(slots)), AppendOnly: table == Log,
	}
	if col := slices.Index(slots, ID); col >= 0 {
		n.Unique = [][]int{{col}}
	}
	return n
}

// Column reads an integer column.
func Column(col int) *expr.Expr { return expr.Column(col, Integer.Type) }

// Int is an integer constant.
func Int(value int64) *expr.Expr { return expr.Int(value, vector.Int4) }

// Call applies a built-in function or operator, which must exist.
func Call(name string, args ...*expr.Expr) *expr.Expr {
	e, err := expr.Call(name, args, nil)
	if err != nil {
		panic(err)
	}
	return e
}

// Filter keeps the rows of input for which predicate is true.
func Filter(input *plan.Node, predicate *expr.Expr) *plan.Node {
	return &plan.Node{
		Inputs: []*plan.Node{input}, Filter: &plan.Filter{Predicate: predicate},
		Columns: input.Columns, Unique: input.Unique, AppendOnly: input.AppendOnly,
	}
}

// Project computes columns from those of input.
func Project(input *plan.Node, exprs ...*expr.Expr) *plan.Node {
	n := &plan.Node{Inputs: []*plan.Node{input}, Project: &plan.Project{Exprs: exprs}, AppendOnly: input.AppendOnly}
	for _, e := range exprs {
		n.Columns = append(n.Columns, plan.Column{Type: e.Type})
	}
	return n
}

// Computed has the rows of input, whose columns are integers, in a form that no index can find.
func Computed(input *plan.Node) *plan.Node {
	var exprs []*expr.Expr
	for col := range input.Columns {
		exprs = append(exprs, Call("+", Column(col), Int(0)))
	}
	return Project(input, exprs...)
}

// UnionAll adds its inputs together.
func UnionAll(inputs ...*plan.Node) *plan.Node {
	return &plan.Node{Inputs: inputs, UnionAll: &plan.UnionAll{}, Columns: inputs[0].Columns}
}

// Join returns all the columns that a join of its kind has.
func Join(spec plan.Join, left, right *plan.Node) *plan.Node {
	columns := left.Columns
	switch {
	case spec.Kind.ReturnsPairs():
		columns = slices.Concat(columns, right.Columns)
	case spec.Kind == plan.Mark:
		columns = append(slices.Clip(columns), plan.Column{Type: vector.Bool.Type()})
	}
	spec.Output = plan.FirstColumns(len(columns))
	return &plan.Node{Inputs: []*plan.Node{left, right}, Join: &spec, Columns: columns}
}

// On is the key that equates a left column with a right one.
func On(left, right int) []plan.JoinKey { return []plan.JoinKey{{Left: left, Right: right}} }

// NestedLoops is the reference for an inner join.
func NestedLoops(lefts, rights []Row, matches func(l, r Row) bool) (pairs []Row) {
	for _, l := range lefts {
		for _, r := range rights {
			if matches(l, r) {
				pairs = append(pairs, slices.Concat(l, r))
			}
		}
	}
	return pairs
}

// Matching is the reference for On.
func Matching(left, right int) func(l, r Row) bool {
	return func(l, r Row) bool { return Equal(l[left], r[right]) }
}

// Equal is SQL's =.
func Equal(a, b int64) bool { return a == b && a != Null }

// Less is SQL's <.
func Less(a, b int64) bool { return a < b && b != Null }
