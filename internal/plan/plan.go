// Package plan is the bound query tree that planner produces and operators runs.
//
// Columns are positions in a node's input. Nodes are immutable once planned,
// and a tree survives a round trip through encoding/json, which is how the
// catalog stores it. Exactly one of a Node's operation fields is set.
package plan

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/vector"
)

// Column is one output column of a node.
type Column struct {
	// Name is for EXPLAIN and result headers, and need not be unique.
	Name string
	Type vector.Type
	// Distinct estimates how many different values it has, or is 0 if unknown.
	Distinct float64 `json:",omitempty"`
}

// Node is one relational operation, with what is known about its output.
type Node struct {
	Inputs  []*Node `json:",omitempty"`
	Columns []Column
	// Rows estimates the number of output rows.
	Rows float64
	// AppendOnly is true if no output row is ever retracted.
	AppendOnly bool `json:",omitempty"`
	// Unique lists sets of columns on which no two output rows agree, counting
	// NULLs as equal. An empty set means that there is at most one row.
	Unique [][]int `json:",omitempty"`

	Scan      *Scan      `json:",omitempty"`
	Values    *Values    `json:",omitempty"`
	Clock     *Clock     `json:",omitempty"`
	Filter    *Filter    `json:",omitempty"`
	Project   *Project   `json:",omitempty"`
	Unnest    *Unnest    `json:",omitempty"`
	UnionAll  *UnionAll  `json:",omitempty"`
	Replicate *Replicate `json:",omitempty"`
	Join      *Join      `json:",omitempty"`
	Aggregate *Aggregate `json:",omitempty"`
	Sort      *Sort      `json:",omitempty"`
	TopN      *TopN      `json:",omitempty"`
	Window    *Window    `json:",omitempty"`
	Recursive *Recursive `json:",omitempty"`
	WorkTable *WorkTable `json:",omitempty"`
}

// RowID in Scan.Slots stands for the bigint that identifies a row of a base table.
const RowID = -1

// Scan reads a table, dynamic table or system table. A Filter directly above it
// is used to skip chunks and to look rows up by key: conjuncts that compare a
// bare column with a constant or parameter of a KeyCompatible type count.
type Scan struct {
	Table uint64
	Name  string
	// Slots gives the stable position in the table of each output column.
	Slots []int
	// Groups is set if Table stands for the groups of the dynamic table Name, read in place of an aggregate.
	Groups bool `json:",omitempty"`
}

// Values is a list of rows whose expressions read no column.
type Values struct {
	Rows [][]*expr.Expr
}

// Clock is one row with one timestamptz: the time of the statement or refresh.
// A maintained plan reads the time only through it.
type Clock struct{}

// Filter keeps the rows for which Predicate is true.
type Filter struct {
	Predicate *expr.Expr
}

// Project computes each output column from one input row.
type Project struct {
	Exprs []*expr.Expr
}

// Unnest calls a set-returning function for each input row. Its output is the
// input's columns, the function's, and a bigint position if Ordinality is set.
type Unnest struct {
	Function   string
	Args       []*expr.Expr
	Ordinality bool `json:",omitempty"`
	// Outer keeps, padded with NULLs, an input row that yields nothing.
	Outer bool `json:",omitempty"`
}

// UnionAll adds its inputs together. They have the node's column types.
type UnionAll struct{}

// Replicate drops its input's last column, a bigint, and repeats each row that
// many times (not at all if it is below 1). It serves INTERSECT ALL and EXCEPT ALL.
type Replicate struct{}

// Recursive is WITH RECURSIVE. Inputs[0] is the seed, and Inputs[1] the step,
// which reads the previous round through exactly one WorkTable with the same ID.
type Recursive struct {
	ID int
	// Distinct is UNION as opposed to UNION ALL.
	Distinct bool `json:",omitempty"`
}

// WorkTable is the previous round of the enclosing Recursive with the same ID.
type WorkTable struct {
	ID int
}

// Types returns the types of the node's columns.
func (n *Node) Types() []vector.Type {
	types := make([]vector.Type, len(n.Columns))
	for i, column := range n.Columns {
		types[i] = column.Type
	}
	return types
}

// Walk visits the node and all those below it, parents first.
func (n *Node) Walk(visit func(*Node)) {
	visit(n)
	for _, input := range n.Inputs {
		input.Walk(visit)
	}
}

// HasAggregate reports whether the node or one below it groups rows.
func (n *Node) HasAggregate() bool {
	return n.Aggregate != nil || slices.ContainsFunc(n.Inputs, (*Node).HasAggregate)
}
