package flink

import (
	"fmt"
	"math"
	"slices"

	"github.com/deltaloom/deltaloom/internal/plan"
)

func (t *translator) topN(n *plan.Node, in stream) stream {
	spec, width := n.TopN, len(in.columns)
	if spec.Limit < 0 || spec.Limit > math.MaxInt32-spec.Offset {
		return t.refuseNode(n, "OFFSET without a LIMIT, or a LIMIT above 2147483647")
	}
	var out stream
	last := spec.Offset + spec.Limit
	switch {
	case spec.Limit == 0:
		out = t.filter(t.project(in, slices.Concat(in.columns, []value{bigintType.null()})), "FALSE")
	case spec.Rank == "row_number":
		out = t.numbered(in, spec.PartitionBy, withTieBreaks(n), last)
		if spec.Numbered || spec.Offset > 0 {
			out = t.shielded(out)
		}
	default:
		out = t.rankedWithTies(in, spec, last)
	}
	if spec.Offset > 0 {
		out = t.filter(out, fmt.Sprintf("%s > %d", out.columns[width].sql, spec.Offset))
	}
	return out.pick(span(0, len(n.Columns)))
}

// withTieBreaks extends a TopN's order by its other columns, until only identical rows can tie.
func withTieBreaks(n *plan.Node) []plan.SortKey {
	input, order := n.Inputs[0], slices.Clone(n.TopN.OrderBy)
	isFree := func(column int) bool {
		return !slices.Contains(n.TopN.PartitionBy, column) &&
			!slices.ContainsFunc(order, func(key plan.SortKey) bool { return key.Column == column })
	}
	for column := range input.Columns {
		if slices.ContainsFunc(input.Unique, func(key []int) bool { return !slices.ContainsFunc(key, isFree) }) {
			break
		}
		if isFree(column) {
			order = append(order, plan.SortKey{Column: column})
		}
	}
	return order
}

func sortColumns(order []plan.SortKey) []int {
	return each(order, func(key plan.SortKey) int { return key.Column })
}

// numbered keeps the rows of each partition up to a row number, which it adds as a column.
func (t *translator) numbered(in stream, partition []int, order []plan.SortKey, last int64) stream {
	in = t.keyed(in, slices.Concat(partition, sortColumns(order)), "ordering, or breaking a tie, by")
	var window string
	if len(partition) > 0 {
		window = "PARTITION BY " + joinSQL(in.pick(partition).columns, ", ") + " "
	}
	window += "ORDER BY "
	for _, key := range order {
		window += in.columns[key.Column].sql
		if key.Descending {
			window += " DESC"
		}
		if key.NullsFirst {
			window += " NULLS FIRST, "
		} else {
			window += " NULLS LAST, "
		}
	}
	// Flink rejects an order that is empty or that it finds to be constant, so this one ends in a disguised TRUE.
	window += "RAND() < 1"
	out := t.step("numbered", slices.Concat(in.columns, []value{bigintType.of("ROW_NUMBER() OVER (" + window + ")")}), " FROM "+in.name)
	out.isSerial = len(partition) == 0
	return t.filter(out, fmt.Sprintf("%s <= %d", out.columns[len(in.columns)].sql, last))
}

// shielded keeps later filters on the row number away from Flink's top-N, which
// rejects most of them, and retracts the wrong rows if one gives it an offset.
func (t *translator) shielded(in stream) stream {
	last := len(in.columns) - 1
	out := t.step("shielded", slices.Concat(in.columns[:last], []value{bigintType.of("`Number`")}),
		" FROM "+in.name+" CROSS JOIN UNNEST(ARRAY["+in.columns[last].sql+"]) AS `Numbers` (`Number`)")
	out.isSerial = in.isSerial
	return out
}

// rankedWithTies is numbered for rank and dense_rank, which Flink lacks on streams.
// It numbers the groups of rows that tie, and joins those with the rows again.
func (t *translator) rankedWithTies(in stream, spec *plan.TopN, last int64) stream {
	columns := slices.Concat(spec.PartitionBy, sortColumns(spec.OrderBy))
	width, partition, order := len(columns), span(0, len(spec.PartitionBy)), slices.Clone(spec.OrderBy)
	for i := range order {
		order[i].Column = len(partition) + i
	}
	in = t.keyed(in, columns, "ordering by")
	size, place := width, width+1
	groups := t.numbered(t.group(in, in.pick(columns).columns, []value{bigintType.of("COUNT(*)")}), partition, order, last)
	groups = t.shielded(groups)
	ranks := groups.pick(append(span(0, width), place))
	if spec.Rank == "rank" {
		other := len(groups.columns)
		pairs := t.join(plan.Inner, groups, groups, identical(partition), func(pair []value) string {
			return fill("$1 >= $2", pair[place], pair[other+place])
		})
		ahead := fill("SUM(CASE WHEN $1 > $2 THEN $3 ELSE 0 END) + 1", pairs.pick([]int{place, other + place, other + size}).columns...)
		ranks = t.group(pairs, pairs.columns[:width], []value{bigintType.of(ahead)})
		ranks = t.filter(ranks, fmt.Sprintf("%s <= %d", ranks.columns[width].sql, last))
	}
	return t.join(plan.Inner, in, ranks, identical(columns), nil).pick(append(span(0, len(in.columns)), len(in.columns)+width))
}
