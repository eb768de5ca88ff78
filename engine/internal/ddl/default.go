package ddl

import (
	"cmp"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/resolve"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

func (e *Editor) setDefault(entry *catalog.Entry, column *catalog.Column, source *sqlparse.SourceExpr) (err error) {
	if column.Default, err = e.bindDefault(entry, *column, source.Expr); err != nil {
		return err
	}
	column.DefaultSource = e.sourceOf(source)
	if isJustNextval(column.Default) {
		column.DefaultSource.Text = e.nextvalText(catalog.SequencesIn(column.Default)[0])
	}
	return nil
}

// bindDefault ties each call of nextval to its sequence. No other function that reads the session may stay.
func (e *Editor) bindDefault(entry *catalog.Entry, column catalog.Column, parsed sqlparse.Expr) (*expr.Expr, error) {
	value, err := e.planner(e.resolver()).DefaultInSession(parsed, resolve.Column(column))
	value = expr.Rewrite(value, func(part *expr.Expr) *expr.Expr {
		if part.Op != expr.OpCall || part.Name != "nextval" {
			return part
		}
		name := part.Args[0]
		for name.Op == expr.OpCast || name.Op == expr.OpCall && name.Name == "regclassin" {
			name = name.Args[0]
		}
		if name.Op != expr.OpConst || !name.Type.Kind.IsString() || name.Value.IsNull(0) {
			return part
		}
		id, failure := e.resolver().FindSequence(name.Value.Text(0))
		if failure == nil && e.Catalog.Entry(id.Entry).IsTemporary() && !entry.IsTemporary() {
			failure = sqlerr.Unsupported("a temporary sequence in a permanent table")
		}
		err = cmp.Or(err, failure)
		return catalog.Nextval(id)
	})
	expr.Walk(value, func(part *expr.Expr) bool {
		if err == nil && part.Op == expr.OpCall && part.Name != catalog.StoredNextval && e.Functions.ReadsSession(part.Name) {
			err = sqlerr.Unsupported("%s(), which reads the catalog or the settings, outside a query", part.Name)
		}
		return true
	})
	return value, sqlerr.Locate(err, parsed.Pos())
}

func isJustNextval(value *expr.Expr) bool {
	if value.Op == expr.OpCast && value.Type.Kind.IsInteger() {
		value = value.Args[0]
	}
	return value.Op == expr.OpCall && value.Name == catalog.StoredNextval
}

func (e *Editor) nextvalText(id catalog.ColumnID) string {
	return "nextval(" + e.Catalog.SequenceLiteral(id) + "::regclass)"
}

// followDefault respells or drops a column's default if a sequence that it uses has been renamed or dropped.
func (e *Editor) followDefault(before *catalog.Catalog, entry *catalog.Entry, position int, cascade bool) error {
	for _, id := range catalog.SequencesIn(entry.Columns[position].Default) {
		was, now := before.SequenceLiteral(id), e.Catalog.SequenceLiteral(id)
		if was == now || was == "" {
			continue
		}
		entry = entry.Clone()
		column := &entry.Columns[position]
		switch {
		case now == "" && cascade:
			column.Default, column.DefaultSource = nil, catalog.Source{}
		case now == "":
			err := sqlerr.New(sqlerr.DependentObjectsExist,
				"cannot drop the sequence %s because the default of column %q of %s depends on it", was, column.Name, entry)
			return sqlerr.WithHint(err, "use CASCADE to drop that default too")
		case isJustNextval(column.Default):
			column.DefaultSource.Text = e.nextvalText(id)
		default:
			err := sqlerr.Unsupported("renaming the sequence %s while the default of column %q of %s spells it", was, column.Name, entry)
			return sqlerr.WithHint(err, "drop that default, and set it again")
		}
		return e.update(entry)
	}
	return nil
}
