package flink

import (
	"cmp"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
)

// A condition is computed from the left columns followed by the right.
type condition func(columns []value) string

func (t *translator) joinNode(n *plan.Node, left, right stream) stream {
	spec := n.Join
	if spec.Dimension {
		return t.refuseNode(n, "a dimension join (FOR SYSTEM_TIME AS OF)")
	}
	var residual condition
	if spec.Residual != nil {
		residual = func(columns []value) string { return t.scalar(spec.Residual, columns).sql }
	}
	if spec.Kind == plan.Inner || spec.Kind == plan.Left || spec.Kind == plan.Full {
		return t.join(spec.Kind, left, right, spec.Keys, residual).pick(spec.Output)
	}

	// Flink runs EXISTS only in some places, so the other kinds join each left row with at most one witness.
	var witnesses stream
	var keys []plan.JoinKey
	if residual == nil {
		witnesses = t.distinct(right, each(spec.Keys, func(key plan.JoinKey) int { return key.Right }))
		for i, key := range spec.Keys {
			keys = append(keys, plan.JoinKey{Left: key.Left, Right: i, NullsMatch: key.NullsMatch})
		}
	} else {
		probed := slices.DeleteFunc(expr.Columns(spec.Residual), func(column int) bool { return column >= len(left.columns) })
		for _, key := range spec.Keys {
			probed = append(probed, key.Left)
		}
		witnesses, keys = t.distinct(t.join(plan.Inner, left, right, spec.Keys, residual), probed), identical(probed)
	}
	if spec.Kind == plan.Semi {
		return t.join(plan.Inner, left, witnesses, keys, nil).pick(spec.Output)
	}
	witnesses = t.project(witnesses, append(witnesses.columns, booleanType.of("TRUE")))
	joined := t.join(plan.Left, left, witnesses, keys, nil)
	found := joined.columns[len(joined.columns)-1]
	if spec.Kind == plan.Anti {
		return t.filter(joined.pick(spec.Output), found.sql+" IS NULL")
	}
	marked := append(joined.columns[:len(left.columns)], booleanType.of(fill("($1 IS NOT NULL)", found)))
	return t.project(joined, marked).pick(spec.Output)
}

// identical matches the given left columns, NULL or not, with the first columns on the right.
func identical(left []int) (keys []plan.JoinKey) {
	for i, column := range left {
		keys = append(keys, plan.JoinKey{Left: column, Right: i, NullsMatch: true})
	}
	return keys
}

// join returns the left columns followed by the right. residual may be nil.
func (t *translator) join(kind plan.JoinKind, left, right stream, keys []plan.JoinKey, residual condition) stream {
	qualified := func(side string, s stream) []value {
		return each(s.columns, func(v value) value { return v.of(side + "." + v.sql) })
	}
	columns := slices.Concat(qualified("l", left), qualified("r", right))
	var tests []string
	for _, key := range keys {
		a, b := t.key(columns[key.Left], "joining on"), t.key(columns[len(left.columns)+key.Right], "joining on")
		if key.NullsMatch {
			tests = append(tests, same(a, b).sql)
		} else {
			tests = append(tests, compare(a, "=", b).sql)
		}
	}
	if residual != nil {
		tests = append(tests, residual(columns))
	}
	out := t.step("joined", columns, " FROM "+left.name+" AS l "+strings.ToUpper(string(kind))+" JOIN "+right.name+" AS r ON "+
		cmp.Or(strings.Join(tests, " AND "), "TRUE"))
	out.isSerial = len(keys) == 0
	return out
}
