package catalog

import (
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// ColumnID identifies a column through every renaming. A sequence goes by that of the column which has it.
type ColumnID struct {
	Entry uint64
	Slot  int
}

// StoredNextval is the function that stands for nextval in a stored default. It takes the fields of a ColumnID.
const StoredNextval = "stored_nextval"

// Column returns a column with its entry, or nil if there is none.
func (c *Catalog) Column(id ColumnID) (*Entry, *Column) {
	if entry := c.Entry(id.Entry); entry != nil {
		if at := entry.PositionOfSlot(id.Slot); at >= 0 {
			return entry, &entry.Columns[at]
		}
	}
	return nil, nil
}

// SequenceName names the sequence of one of the entry's columns.
func (e *Entry) SequenceName(column Column) string {
	switch {
	case e.Kind == SequenceKind:
		return e.Name
	case column.SequenceName != "":
		return column.SequenceName
	}
	return DerivedName(e.Name, column.Name, "seq")
}

// DerivedName joins the parts as PostgreSQL does, which shortens the longer of the first two until all fit a name.
func DerivedName(table, columns, suffix string) string {
	const longestName = 63
	for len(table)+len(columns)+len(suffix)+2 > longestName {
		if len(table) > len(columns) {
			table = table[:len(table)-1]
		} else {
			columns = columns[:len(columns)-1]
		}
	}
	return strings.ToValidUTF8(table+"_"+columns+"_"+suffix, "")
}

// SequenceNamed finds the sequence, of its own or of an identity, with a name in a schema.
func (c *Catalog) SequenceNamed(schema, name string) (id ColumnID, found bool) {
	if entry := c.Named(schema, name); entry != nil {
		return ColumnID{Entry: entry.ID}, entry.Kind == SequenceKind
	}
	for _, entry := range c.named {
		for i := range entry.Columns {
			if column := &entry.Columns[i]; column.Sequence != nil && entry.Schema == schema && entry.SequenceName(*column) == name {
				return ColumnID{entry.ID, column.Slot}, true
			}
		}
	}
	return id, false
}

// Nextval returns the expression that takes the next value of a sequence.
func Nextval(id ColumnID) *expr.Expr {
	args := []*expr.Expr{expr.Int(int64(id.Entry), vector.Int8), expr.Int(int64(id.Slot), vector.Int4)}
	return &expr.Expr{Op: expr.OpCall, Type: vector.Int8.Type(), Name: StoredNextval, Args: args, Volatile: true}
}

// SequencesIn lists the sequences from which a default, which may be nil, takes values.
func SequencesIn(value *expr.Expr) (ids []ColumnID) {
	expr.Walk(value, func(part *expr.Expr) bool {
		if part.Op == expr.OpCall && part.Name == StoredNextval {
			ids = append(ids, ColumnID{uint64(part.Args[0].Value.Words[0]), int(part.Args[1].Value.Words[0])})
		}
		return true
	})
	return ids
}

// SequenceLiteral returns the string by which SQL names a sequence, or "" if that is gone. It leaves out the schema public.
func (c *Catalog) SequenceLiteral(id ColumnID) string {
	entry, column := c.Column(id)
	if entry == nil || column.Sequence == nil {
		return ""
	}
	return sqlparse.QuoteString(strings.TrimPrefix(entry.Qualify(entry.SequenceName(*column)), PublicSchema+"."))
}
