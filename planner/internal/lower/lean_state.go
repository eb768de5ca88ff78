package lower

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
)

// canReadAgain reports whether a query for n gives, to the bit, the rows that its changes have added up to.
// An append-only table may forget rows.
func canReadAgain(n *plan.Node) bool {
	return !n.Any(func(part *plan.Node) bool {
		isPlain := part.Scan != nil && !part.AppendOnly || part.Join != nil && !part.Join.Dimension ||
			part.Filter != nil || part.Project != nil || part.Unnest != nil || part.UnionAll != nil || part.Values != nil
		return !isPlain
	})
}

// referenceKeys returns the plan.TopN.ReferenceKeys of spec over input.
func referenceKeys(spec *plan.TopN, input *plan.Node) int {
	// Each change to a partition compares all its leading rows.
	const mostRanks = 1024
	if spec.Rank != "row_number" || spec.Limit <= 0 || spec.Limit > mostRanks-spec.Offset {
		return 0
	}
	order := spec.OrderBy
	// Few rows of one partition share an instant, so what follows one is seldom needed.
	at := slices.IndexFunc(order, func(key plan.SortKey) bool {
		kind := input.Columns[key.Column].Type.Kind
		return kind == vector.Timestamp || kind == vector.TimestampTZ
	})
	if at >= 0 && len(spec.PartitionBy) > 0 {
		order = order[:at+1]
	}
	kept := slices.Clone(spec.PartitionBy)
	for _, key := range order {
		kept = append(kept, key.Column)
	}
	if !isWideBeside(input, kept) || !canFetchLater(input, kept) {
		return 0
	}
	return len(order)
}

// isWideBeside reports whether n's rows have much more than the columns kept.
func isWideBeside(n *plan.Node, kept []int) bool {
	const fewWords = 2
	words := 0
	for col, column := range n.Columns {
		if slices.Contains(kept, col) {
			continue
		}
		words++
		if column.Type.Kind.IsBytes() || words > fewWords {
			return true
		}
	}
	return false
}

// canFetchLater reports whether n's rows can be had by their row ids, and whether
// computing only the columns kept meets every error of a row when it arrives.
func canFetchLater(n *plan.Node, kept []int) bool {
	switch {
	case n.Scan != nil:
		return !n.AppendOnly
	case n.Filter != nil:
		return canFetchLater(n.Inputs[0], slices.Concat(kept, expr.Columns(n.Filter.Predicate)))
	case n.Project == nil:
		return false
	}
	var read []int
	for col, e := range n.Project.Exprs {
		if slices.Contains(kept, col) {
			read = append(read, expr.Columns(e)...)
		} else if expr.CanFail(e) {
			return false
		}
	}
	return canFetchLater(n.Inputs[0], read)
}
