package ddl

import (
	"slices"
	"strconv"
	"strings"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// total is an aggregate node, with what tells its columns apart.
type total struct {
	node    *plan.Node
	columns []totalColumn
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

// pairColumns returns the position among the new keys of each old key, and for each new call the old one that it goes on from, or -1.
func pairColumns(was, is total) (keys, calls []int, err error) {
	oldKeys, newKeys := len(was.node.Aggregate.Keys), len(is.node.Aggregate.Keys)
	if oldKeys != newKeys {
		return nil, nil, errCannotKeep("the old query groups by %d keys, and the new one by %d", oldKeys, newKeys)
	}
	origins, err := pair(was.columns[:oldKeys], is.columns[:newKeys])
	if err != nil {
		return nil, nil, err
	}
	for key := range oldKeys {
		keys = append(keys, slices.Index(origins, key))
	}
	calls, err = pair(was.columns[oldKeys:], is.columns[newKeys:])
	return keys, calls, err
}

// pair returns for each new column the old one of its kind that it goes on from, or -1. That is
// the one in a column of the same name, or else the one with the same formula, or else the
// only one left, if its name is gone.
func pair(was, is []totalColumn) ([]int, error) {
	origins := slices.Repeat([]int{-1}, len(is))
	sharesName := func(a, b totalColumn) bool {
		return slices.ContainsFunc(a.shownIn, func(name string) bool { return slices.Contains(b.shownIn, name) })
	}
	sameNames := func(a, b totalColumn) bool { return len(a.shownIn) > 0 && slices.Equal(a.shownIn, b.shownIn) }
	sameFormula := func(a, b totalColumn) bool { return a.formula == b.formula }
	both := func(a, b totalColumn) bool { return sharesName(a, b) && sameFormula(a, b) }
	isRenamed := func(then, _ totalColumn) bool {
		return !slices.ContainsFunc(is, func(now totalColumn) bool { return sharesName(then, now) })
	}
	for _, alike := range []func(a, b totalColumn) bool{both, sameNames, sharesName, sameFormula, isRenamed} {
		// A pair is made only if neither side has another candidate.
		var candidates [][2]int
		for i, now := range is {
			for j, then := range was {
				if origins[i] < 0 && !slices.Contains(origins, j) && now.kind == then.kind && alike(then, now) {
					candidates = append(candidates, [2]int{i, j})
				}
			}
		}
		for _, c := range candidates {
			if !slices.ContainsFunc(candidates, func(other [2]int) bool { return other != c && (other[0] == c[0] || other[1] == c[1]) }) {
				origins[c[0]] = c[1]
			}
		}
	}
	// Columns that shared one aggregate, as a sum and an average do, each go on from it.
	for i, now := range is {
		for j, then := range was {
			if origins[i] < 0 && now.kind == then.kind && sharesName(then, now) && !isShownFrom(is, origins, j, now) {
				origins[i] = j
			}
		}
	}
	for j, then := range was {
		if !slices.Contains(origins, j) {
			return nil, sqlerr.WithHint(errCannotKeep("the new query has nothing that clearly goes on from the %s", then),
				"keep each key and aggregate, of the same kind and under the same column name; the new ones are: %s", listColumns(is))
		}
	}
	return origins, nil
}

// isShownFrom reports whether a table's column that shows now already has the old total j through another aggregate.
func isShownFrom(is []totalColumn, origins []int, j int, now totalColumn) bool {
	for i, other := range is {
		if origins[i] == j && slices.ContainsFunc(now.shownIn, func(name string) bool { return slices.Contains(other.shownIn, name) }) {
			return true
		}
	}
	return false
}

func listColumns(columns []totalColumn) string {
	texts := make([]string, len(columns))
	for i, column := range columns {
		texts[i] = column.String()
	}
	return strings.Join(texts, ", ")
}
