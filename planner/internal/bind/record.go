package bind

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
	"github.com/deltaloom/deltaloom/planner/internal/schema"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// markOptional notes that an outer join may leave out the rows of a side, and finds a column that shows when it has.
func (b *Binder) markOptional(side source) source {
	var mark *expr.Expr
	for _, it := range side.items {
		if it.isOptional {
			continue
		}
		it.isOptional = true
		if at := slices.IndexFunc(it.columns, it.isDeclaredNotNull); at >= 0 {
			it.mark = b.Ref(it.columns[at].id)
			continue
		}
		if b.MarksRows && mark == nil {
			var ids []logical.ID
			side.node, ids = b.Materialize(side.node, expr.Bool(true))
			mark = b.Ref(ids[0])
		}
		it.mark = mark
	}
	return side
}

func (it *item) isDeclaredNotNull(c column) bool {
	return it.table != nil && it.table.Kind == schema.Table && it.table.Columns[c.position].NotNull
}

// wholeRow binds the name of an entry of FROM as a value.
func (b *Binder) wholeRow(at sqlparse.Node, level *scope, it *item) *expr.Expr {
	values := logical.Each(it.columns, func(c column) *expr.Expr { return b.read(at, level, it, c) })
	if it.isScalar {
		return values[0]
	}
	row := b.NewRow(columnNames(it.columns), values)
	switch {
	case !it.isOptional:
		return row
	case it.mark == nil:
		b.LacksMarks = true
		return row
	}
	return logical.When(expr.IsNotNull(it.mark), row)
}

// rowValue binds ROW(a, b) or t.* as one value.
func (b *Binder) rowValue(e sqlparse.Expr, s *scope) *expr.Expr {
	if star, ok := e.(*sqlparse.Star); ok {
		level, it := s.findItem(star, star.Schema, star.Table)
		return b.wholeRow(star, level, it)
	}
	return b.anonymousRow(b.row(e, s)...)
}

func (b *Binder) anonymousRow(values ...*expr.Expr) *expr.Expr {
	names := make([]string, len(values))
	for i := range names {
		names[i] = "f" + strconv.Itoa(i+1)
	}
	row := b.NewRow(names, values)
	b.noteParams(row.Args...)
	return row
}

// isRecord reports whether the fields of an operand are one record, that is not written as a row.
func isRecord(e sqlparse.Expr, fields []*expr.Expr) bool {
	return !isRow(e) && len(fields) == 1 && fields[0].Type.Kind == vector.Record
}

// fields returns what (x).name or (x).* stands for.
func (b *Binder) fields(e *sqlparse.Field, s *scope) (targets []target) {
	value := b.expr(e.X, s)
	if value.Type.Kind != vector.Record {
		failf(e, sqlerr.WrongObjectType, "column notation applied to type %s, which is not a composite type", value.Type)
	}
	for position, field := range b.FieldsOf(value) {
		if e.Name == "" || e.Name == field.Name {
			targets = append(targets, target{at: e, name: field.Name, value: b.fieldAt(e, value, position, field.Type)})
		}
	}
	if targets == nil {
		failf(e, sqlerr.UndefinedColumn, "could not identify column %q in record data type", cmp.Or(e.Name, "*"))
	}
	return targets
}

func (b *Binder) fieldAt(at sqlparse.Node, record *expr.Expr, position int, t vector.Type) *expr.Expr {
	if logical.IsRow(record) {
		return record.Args[1+position]
	}
	return b.Call("row_field", b.repeat(at, record), expr.Int(int64(position), vector.Int4), expr.Null(t.Unconstrained()))
}

func (b *Binder) field(e *sqlparse.Field, s *scope) *expr.Expr {
	if e.Name == "" {
		return b.expr(e.X, s)
	}
	return b.fields(e, s)[0].value
}

// starTargets returns the columns that *, table.* or (x).* stands for, and whether e is one of those.
func (b *Binder) starTargets(e sqlparse.Expr, s *scope) (_ []target, isStar bool) {
	switch e := e.(type) {
	case *sqlparse.Star:
		return b.expandStar(e, s), true
	case *sqlparse.Field:
		if e.Name == "" {
			return b.fields(e, s), true
		}
	}
	return nil, false
}

// comparable returns a value that is to be grouped or sorted by, unless its type does not allow that.
func (b *Binder) comparable(at sqlparse.Node, e *expr.Expr) *expr.Expr {
	return b.checked(at)(e, sqltype.CheckComparable(e.Type))
}
