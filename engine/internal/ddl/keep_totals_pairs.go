package ddl

import (
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// pairUnrivalled sets origins for the items without one that are alike, if neither has another candidate.
func pairUnrivalled[T any](origins []int, was, is []T, alike func(then, now T) bool) {
	var candidates [][2]int
	for i, now := range is {
		for j, then := range was {
			if origins[i] < 0 && !slices.Contains(origins, j) && alike(then, now) {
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

// inOrderOf returns for each new total the old one that it goes on from. Their places in the plans
// say nothing, since reordering columns or the branches of a union changes those.
func inOrderOf(was, is []total) ([]total, error) {
	sharesName := func(a, b total) bool {
		return slices.ContainsFunc(a.names(), func(name string) bool { return slices.Contains(b.names(), name) })
	}
	sameFilter := func(a, b total) bool { return a.filter == b.filter && slices.Equal(followed(a.node), followed(b.node)) }
	sameColumns := func(a, b []totalColumn) bool {
		return slices.EqualFunc(a, b, func(x, y totalColumn) bool { return x.kind == y.kind && x.formula == y.formula })
	}
	sameFormulas := func(a, b total) bool { return sameFilter(a, b) && sameColumns(a.columns, b.columns) }
	sameGroups := func(a, b total) bool {
		return sameFilter(a, b) && sameColumns(a.columns[:len(a.node.Aggregate.Keys)], b.columns[:len(b.node.Aggregate.Keys)])
	}
	if slices.EqualFunc(was, is, func(a, b total) bool { return sameFormulas(a, b) && slices.Equal(a.names(), b.names()) }) {
		return was, nil
	}
	origins := slices.Repeat([]int{-1}, len(is))
	for _, alike := range []func(a, b total) bool{sharesName, sameFormulas, sameGroups, sameFilter, func(_, _ total) bool { return true }} {
		pairUnrivalled(origins, was, is, alike)
	}
	if slices.Contains(origins, -1) {
		return nil, sqlerr.WithHint(errCannotKeep("it is not clear which of the new query's groupings goes on from which of the old one's"),
			"change one grouping at a time")
	}
	return vector.Pick(was, origins), nil
}

// refuseMixing refuses a value that is computed from both a kept aggregate and a new one, as they have counted different rows.
func refuseMixing(root *plan.Node, is total, calls []int) (err error) {
	keys := len(is.node.Aggregate.Keys)
	root.Walk(func(n *plan.Node) {
		var below [][]int
		for _, input := range n.Inputs {
			below = append(below, sources(input, is.node)...)
		}
		for _, e := range n.Expressions() {
			expr.Walk(e, func(part *expr.Expr) bool {
				if part.Op == expr.OpAnd || part.Op == expr.OpOr {
					return true
				}
				read := slices.Concat(vector.Pick(below, expr.Columns(part))...)
				kept := slices.IndexFunc(read, func(col int) bool { return col >= keys && calls[col-keys] >= 0 })
				fresh := slices.IndexFunc(read, func(col int) bool { return col >= keys && calls[col-keys] < 0 })
				if kept >= 0 && fresh >= 0 {
					err = sqlerr.WithHint(errCannotKeep("the new query combines the kept %s with a new %s, which has not counted the forgotten rows",
						is.columns[read[kept]], is.columns[read[fresh]].kind), "keep the old column as it is, and add another")
				}
				return false
			})
		}
	})
	return err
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
		pairUnrivalled(origins, was, is, func(a, b totalColumn) bool { return a.kind == b.kind && alike(a, b) })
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
