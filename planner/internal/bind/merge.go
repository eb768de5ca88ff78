package bind

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// Merge binds MERGE: it joins the source to the table, numbers each pair with the
// first arm that applies, and picks every output by that number.
func (b *Binder) Merge(merge *sqlparse.Merge) Write {
	defer b.with(merge.With, nil)()
	w := b.newWriter(merge.Table, merge.Alias)
	table, old, rowID := w.existing()
	from := b.tableExpr(merge.Source, nil, nil)
	matched, unmatched := &scope{items: combine(merge.Source, table.items, from.items)}, &scope{items: from.items}

	kind := sqlparse.InnerJoin
	if slices.ContainsFunc(merge.Whens, func(when sqlparse.MergeWhen) bool { return !when.Matched }) {
		kind = sqlparse.LeftJoin
	}
	on := b.condition(merge.On, matched.in("JOIN conditions", 0), "JOIN/ON")
	node := b.joinOn(merge, kind, from.node, table.node, on)

	var choice []*expr.Expr
	arms := make([][]*expr.Expr, len(merge.Whens))
	for i, when := range merge.Whens {
		s, applies := unmatched, expr.IsNull(b.Ref(rowID))
		if when.Matched {
			s, applies = matched, expr.IsNotNull(b.Ref(rowID))
		}
		if when.Cond != nil {
			applies = expr.And(applies, b.condition(when.Cond, s.in("MERGE WHEN conditions", 0), "WHEN"))
		}
		number := logical.BigInt(int64(i))
		if when.Action == sqlparse.MergeNothing {
			number = expr.Null(number.Type)
		}
		choice = append(choice, applies, number)
		action := expr.Int(int64(when.Action), vector.Int4)
		arms[i] = slices.Concat([]*expr.Expr{action, b.Ref(rowID)}, w.mergedRow(when, old, s.in("MERGE", 0)))
	}
	node, chosen := b.compute(node, logical.Must(expr.Case(choice...)))
	node = logical.Where(node, expr.IsNotNull(b.Ref(chosen[0])))

	isArm := make([]*expr.Expr, len(arms))
	for i := range arms {
		isArm[i] = b.Call("=", b.Ref(chosen[0]), logical.BigInt(int64(i)))
	}
	outputs := make([]*expr.Expr, len(arms[0]))
	for i := range outputs {
		outputs[i] = pickByArm(isArm, logical.Each(arms, func(arm []*expr.Expr) *expr.Expr { return arm[i] }))
	}
	return w.finish(node, outputs)
}

// mergedRow returns the row that an arm writes.
func (w *writer) mergedRow(when sqlparse.MergeWhen, old []logical.ID, s *scope) []*expr.Expr {
	switch when.Action {
	case sqlparse.MergeUpdate:
		row, assigned := w.assignments(when.Set, old, s)
		for _, position := range assigned.IDs() {
			if w.Generated.Has(position) && logical.IsNullConst(row[position]) {
				unsupported(when, "resetting the identity column %q in MERGE", w.Table.Columns[position].Name)
			}
		}
		w.Assigned = w.Assigned.Union(assigned)
		return row
	case sqlparse.MergeInsert:
		in := insertion{w, when.Columns, when.OverridingSystem, when.OverridingUser}
		positions := in.targetPositions(when, len(when.Values))
		return in.wholeRow(in.valuesRow(when.Values, positions, s), positions)
	}
	return logical.Each(old, func(id logical.ID) *expr.Expr { return expr.Null(w.Columns[id].Type) })
}

// pickByArm returns values[i] where isArm[i] holds, which it does for exactly one i.
func pickByArm(isArm, values []*expr.Expr) *expr.Expr {
	last := values[len(values)-1]
	var args []*expr.Expr
	for i, value := range values {
		if !expr.Equal(value, last) {
			args = append(args, isArm[i], value)
		}
	}
	if len(args) == 0 {
		return last
	}
	return &expr.Expr{Op: expr.OpCase, Type: last.Type, Args: append(args, last)}
}
