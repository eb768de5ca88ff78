package migrate

import (
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/data/collation"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// Format 1 had no collations and none of MySQL's own types. A column from then keeps its type, though
// the declaration that made it would now make another.

// isPlainFormOf reports whether old is what format 1 stored for a type.
func isPlainFormOf(old, wanted vector.Type) bool {
	isPlain := old.Collation() == collation.Bytes && !old.IsMySQL() && old.User == nil
	return isPlain && old != wanted && old.String() == wanted.String()
}

// withKeptTypes returns a declaration in which such columns have the types that they have now.
func withKeptTypes(node *sqlparse.CreateTable, old, wanted *catalog.Entry) (*sqlparse.CreateTable, error) {
	kept := *node
	kept.Columns = slices.Clone(node.Columns)
	for i, column := range wanted.Columns {
		at := old.Position(column.Name)
		if at < 0 || !isPlainFormOf(old.Columns[at].Type, column.Type) {
			continue
		}
		cast, err := sqlparse.ParseExpr("NULL::" + column.Type.String())
		if err != nil {
			return nil, err
		}
		kept.Columns[i].Type, kept.Columns[i].Collation = cast.(*sqlparse.Cast).Type, ""
	}
	return &kept, nil
}

// listsLabels reports whether a constraint is the CHECK by which a column of text stands for an ENUM.
func listsLabels(name string, old, wanted *catalog.Entry) bool {
	return slices.ContainsFunc(old.Checks, func(check catalog.Check) bool {
		read := old.NamesOfSlots(expr.Columns(check.Condition))
		if check.Name != name || len(read) != 1 || wanted.Position(read[0]) < 0 {
			return false
		}
		return wanted.Columns[wanted.Position(read[0])].Type.IsInline() && !old.Columns[old.Position(read[0])].Type.IsInline()
	})
}

// updatesAsBefore reports whether two ON UPDATE clauses differ in that the old one was translated by format 1's rules.
func updatesAsBefore(old, wanted catalog.Column) bool {
	isMySQL := func(c catalog.Column) bool { return strings.HasPrefix(c.OnUpdateSource.Text, sqlparse.MySQLRulesCall) }
	return old.OnUpdate != nil && !isMySQL(old) && isMySQL(wanted)
}
