package catalog

import (
	"maps"
	"slices"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// Formula is an immutable expression over the slots of a table: that of a generated column, or a part of an index.
type Formula struct {
	Expr   *expr.Expr
	Source Source
	// Slots has the columns that Source names, under the names that they had then.
	Slots map[string]int
}

// Formula returns the check's condition.
func (c Check) Formula() *Formula { return &Formula{c.Condition, c.Source, c.Slots} }

// Reads reports whether the formula, which may be nil, names the column in a slot.
func (f *Formula) Reads(slot int) bool {
	return f != nil && slices.Contains(slices.Collect(maps.Values(f.Slots)), slot)
}

// Moved returns the formula, which may be nil, for a table that has its columns in other slots.
func (f *Formula) Moved(slotOf func(int) int) *Formula {
	if f == nil {
		return nil
	}
	moved := &Formula{Expr: expr.Remap(f.Expr, slotOf), Source: f.Source, Slots: map[string]int{}}
	for name, slot := range f.Slots {
		moved.Slots[name] = slotOf(slot)
	}
	return moved
}

// Moved is as for a Formula.
func (c Check) Moved(slotOf func(int) int) Check {
	moved := c.Formula().Moved(slotOf)
	c.Condition, c.Slots = moved.Expr, moved.Slots
	return c
}

// HasUserType reports whether the formula, which may be nil, uses the user's type with an id.
func (f *Formula) HasUserType(id uint64) bool { return f != nil && expr.HasUserType(f.Expr, id) }

// Computes reports whether two formulas, of which either may be nil, are the same expression.
func (f *Formula) Computes(other *Formula) bool {
	return f == other || f != nil && other != nil && expr.Equal(f.Expr, other.Expr)
}

// Formulas lists those of the entry's columns and indexes.
func (e *Entry) Formulas() (formulas []*Formula) {
	for _, column := range e.Columns {
		if column.Generated != nil {
			formulas = append(formulas, column.Generated)
		}
	}
	for _, index := range e.Indexes {
		formulas = append(formulas, index.Formulas()...)
	}
	return formulas
}

// Copied returns the positions of the columns that COPY lists, or without a list of all that are not generated.
func (e *Entry) Copied(listed []sqlparse.Ident) (positions []int, err error) {
	for position, column := range e.Columns {
		at := slices.IndexFunc(listed, func(name sqlparse.Ident) bool { return name.Name == column.Name })
		if column.Generated == nil {
			positions = append(positions, position)
		} else if at >= 0 {
			return nil, sqlerr.At(sqlerr.New(sqlerr.InvalidColumnReference, "the generated column %q cannot be used in COPY", column.Name), listed[at].Pos())
		}
	}
	if listed != nil {
		return e.Positions(listed)
	}
	return positions, nil
}
