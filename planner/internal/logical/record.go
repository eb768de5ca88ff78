package logical

import (
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
)

// NewRow returns the record that has some values under their names.
func (c *Context) NewRow(names []string, values []*expr.Expr) *expr.Expr {
	texts, list := vector.WithCapacity(vector.Text.Type(), len(names)), vector.WithCapacity(vector.ArrayOf(vector.Text), 1)
	for _, name := range names {
		texts.AppendText(name)
	}
	list.AppendElements(texts)
	return c.Call("row", append([]*expr.Expr{expr.Const(list)}, values...)...)
}

// IsRow reports whether e is what NewRow makes.
func IsRow(e *expr.Expr) bool {
	return IsCall(e, "row") && e.Args[0].Op == expr.OpConst && e.Args[0].Value.Elements(0).Len() == len(e.Args)-1
}

func hasRecords(t vector.Type) bool { return t.Kind == vector.Record || t.Elem == vector.Record }

// FieldsOf returns the fields of the records in a value, or nil if it has none or they are not known.
// Whatever makes records of records, such as CASE or a subscript, is taken to keep those of the first.
func (c *Context) FieldsOf(e *expr.Expr) (fields []Column) {
	switch {
	case !hasRecords(e.Type):
	case e.Op == expr.OpColumn:
		return c.Columns[e.Index].Fields
	case IsRow(e):
		names := e.Args[0].Value.Elements(0)
		for i, value := range e.Args[1:] {
			fields = append(fields, Column{Name: names.Text(i), Type: value.Type, Fields: c.FieldsOf(value)})
		}
	case IsCall(e, "row_field"):
		outer, position := c.FieldsOf(e.Args[0]), e.Args[1]
		if position.Op == expr.OpConst && uint64(position.Value.Words[0]) < uint64(len(outer)) {
			return outer[position.Value.Words[0]].Fields
		}
	default:
		return c.FieldsAmong(e.Args)
	}
	return fields
}

// FieldsAmong returns the fields of the first of some values for which they are known.
func (c *Context) FieldsAmong(values []*expr.Expr) []Column {
	for _, value := range values {
		if fields := c.FieldsOf(value); fields != nil {
			return fields
		}
	}
	return nil
}

// NewFrom returns the ID of a new column whose records, if it has any, come from some values.
func (c *Context) NewFrom(name string, t vector.Type, values ...*expr.Expr) ID {
	column := Column{Name: name, Type: t}
	if hasRecords(t) {
		column.Fields = c.FieldsAmong(values)
	}
	return c.Add(column)
}
