package planner_test

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
)

// formatter prints a plan, one node a line, with the node's columns after an arrow.
type formatter struct {
	strings.Builder
	properties bool
}

func columnNames(n *plan.Node) []string {
	names := make([]string, len(n.Columns))
	for i, column := range n.Columns {
		names[i] = cmp.Or(column.Name, fmt.Sprint("#", i))
	}
	return names
}

func list(items []string) string { return strings.Join(items, ", ") }

func formatExprs(exprs []*expr.Expr, names []string) string {
	var texts []string
	for _, e := range exprs {
		texts = append(texts, expr.Format(e, names))
	}
	return list(texts)
}

func formatOrder(order []plan.SortKey, names []string) string {
	var keys []string
	for _, key := range order {
		text := names[key.Column]
		if key.Descending {
			text += " desc"
		}
		keys = append(keys, text)
	}
	return list(keys)
}

func clause(name, text string) string {
	if text == "" {
		return ""
	}
	return " " + name + " (" + text + ")"
}

func formatCall(call plan.AggregateCall, names []string) string {
	text := list(vector.Pick(names, call.Args))
	if call.Distinct {
		text = "distinct " + text
	}
	text = fmt.Sprintf("%s(%s)%s", call.Func, text, clause("order", formatOrder(call.OrderBy, names)))
	if call.Filter != nil {
		text += clause("filter", names[*call.Filter])
	}
	return text
}

func (f *formatter) node(n *plan.Node, depth int) {
	names := columnNames(n)
	fmt.Fprintf(f, "%s%s -> %s", strings.Repeat("  ", depth), operation(n), cmp.Or(list(names), "()"))
	if f.properties {
		for _, key := range n.Unique {
			fmt.Fprintf(f, " unique(%s)", list(vector.Pick(names, key)))
		}
		if n.AppendOnly {
			f.WriteString(" append-only")
		}
	}
	f.WriteString("\n")
	for _, input := range n.Inputs {
		f.node(input, depth+1)
	}
}

func operation(n *plan.Node) string {
	var names []string
	if len(n.Inputs) > 0 {
		names = columnNames(n.Inputs[0])
	}
	switch {
	case n.Scan != nil:
		return "scan " + n.Scan.Name
	case n.Values != nil:
		var rows []string
		for _, row := range n.Values.Rows {
			rows = append(rows, "("+formatExprs(row, nil)+")")
		}
		return "values " + list(rows)
	case n.Clock != nil:
		return "clock"
	case n.Filter != nil:
		return "filter " + expr.Format(n.Filter.Predicate, names)
	case n.Project != nil:
		return "project " + formatExprs(n.Project.Exprs, names)
	case n.Unnest != nil:
		return fmt.Sprintf("unnest %s(%s)%s", n.Unnest.Function, formatExprs(n.Unnest.Args, names), map[bool]string{true: " outer"}[n.Unnest.Outer])
	case n.UnionAll != nil:
		return "union all"
	case n.Replicate != nil:
		return "replicate"
	case n.Join != nil:
		return formatJoin(n.Join, names, columnNames(n.Inputs[1]))
	case n.Aggregate != nil:
		var calls []string
		for _, call := range n.Aggregate.Calls {
			calls = append(calls, formatCall(call, names))
		}
		return strings.TrimSpace("aggregate "+list(calls)) + clause("by", list(vector.Pick(names, n.Aggregate.Keys)))
	case n.Sort != nil:
		text := "sort" + clause("order", formatOrder(n.Sort.Keys, names))
		if n.Sort.Offset != nil {
			text += " offset " + expr.Format(n.Sort.Offset, nil)
		}
		if n.Sort.Limit != nil {
			text += " limit " + expr.Format(n.Sort.Limit, nil)
		}
		return text
	case n.TopN != nil:
		top := n.TopN
		return fmt.Sprintf("top %s offset %d limit %d%s%s", top.Rank, top.Offset, top.Limit,
			clause("by", list(vector.Pick(names, top.PartitionBy))), clause("order", formatOrder(top.OrderBy, names)))
	case n.Window != nil:
		var calls []string
		for _, call := range n.Window.Calls {
			if call.Aggregate != nil {
				calls = append(calls, formatCall(*call.Aggregate, names))
			} else {
				calls = append(calls, call.Func+"("+list(vector.Pick(names, call.Args))+")")
			}
		}
		return "window " + list(calls) +
			clause("by", list(vector.Pick(names, n.Window.PartitionBy))) + clause("order", formatOrder(n.Window.OrderBy, names))
	case n.Recursive != nil:
		return "recursive" + map[bool]string{true: " distinct"}[n.Recursive.Distinct]
	}
	return "work table"
}

func formatJoin(join *plan.Join, left, right []string) string {
	var keys []string
	for _, key := range join.Keys {
		op := " = "
		if key.NullsMatch {
			op = " is "
		}
		keys = append(keys, left[key.Left]+op+right[key.Right])
	}
	text := string(join.Kind) + " join" + clause("on", list(keys))
	if join.Residual != nil {
		text += " where " + expr.Format(join.Residual, slices.Concat(left, right))
	}
	return text
}
