package dump

import (
	"context"
	"fmt"
	"strings"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/planner"
	"github.com/deltaloom/deltaloom/sqlparse"
)

func (d *dumper) table(ctx context.Context, entry *catalog.Entry) error {
	columns := make([]string, len(entry.Columns))
	for i, column := range entry.Columns {
		columns[i] = "\n  " + sqlparse.QuoteIdent(column.Name) + " " + catalog.QualifiedType(column.Type) + d.identity(entry, column)
		if column.ASCIILetters {
			columns[i] += ` COLLATE "C"`
		}
		if column.NotNull {
			columns[i] += " NOT NULL"
		}
		if column.OnUpdate != nil {
			d.findTypesOf(column.OnUpdate)
			columns[i] += " ON UPDATE " + column.OnUpdateSource.Text
		}
	}
	d.statement("CREATE TABLE %s (%s\n)%s", nameOf(entry), strings.Join(columns, ","), withClause(entry))
	if err := d.rows(ctx, entry); err != nil {
		return err
	}
	for _, column := range entry.Columns {
		if column.Default != nil {
			d.setZone(column.DefaultSource.Zone)
			d.findTypesOf(column.Default)
			d.statement("ALTER TABLE %s ALTER COLUMN %s SET DEFAULT %s", nameOf(entry), sqlparse.QuoteIdent(column.Name), column.DefaultSource.Text)
		}
	}
	for _, check := range entry.Checks {
		condition, err := Condition(entry, check)
		if err != nil {
			return err
		}
		d.setZone(check.Source.Zone)
		d.findTypesOf(check.Condition)
		d.set("restoring", "on")
		d.statement("ALTER TABLE %s ADD CONSTRAINT %s CHECK (%s)", nameOf(entry), sqlparse.QuoteIdent(check.Name), condition)
	}
	return nil
}

// identity makes a sequence start where it would have gone on.
func (d *dumper) identity(entry *catalog.Entry, column catalog.Column) string {
	s := column.Sequence
	if s == nil {
		return ""
	}
	next, when, flavour := s.Start, "BY DEFAULT", ""
	if last, used := catalog.LastValue(d.Root.Object(entry.ID).Progress, column.Slot); used {
		if next = last + s.Increment; next > last != (s.Increment > 0) {
			next = last
		}
	}
	switch s.Kind {
	case planner.IdentityAlways:
		when = "ALWAYS"
	case planner.AutoIncrement:
		flavour = " AUTO_INCREMENT"
	}
	return fmt.Sprintf(" GENERATED %s AS IDENTITY (START WITH %d INCREMENT BY %d%s)", when, next, s.Increment, flavour)
}

func (d *dumper) indexes(entry *catalog.Entry) {
	for _, index := range entry.Indexes {
		name, columns := sqlparse.QuoteIdent(index.Name), nameList(entry.NamesOfSlots(index.Slots))
		switch {
		case index.Primary:
			d.statement("ALTER TABLE %s ADD CONSTRAINT %s PRIMARY KEY (%s)", nameOf(entry), name, columns)
		case index.Constraint:
			d.statement("ALTER TABLE %s ADD CONSTRAINT %s UNIQUE (%s)", nameOf(entry), name, columns)
		case index.Unique:
			d.statement("CREATE UNIQUE INDEX %s ON %s (%s)", name, nameOf(entry), columns)
		default:
			d.statement("CREATE INDEX %s ON %s (%s)", name, nameOf(entry), columns)
		}
	}
}

// foreignKeys comes after all rows, whose loading the keys would refuse.
func (d *dumper) foreignKeys(entry *catalog.Entry) {
	for _, key := range entry.ForeignKeys {
		parent := sqlparse.QuoteIdent(key.Table)
		if key.Schema != "" {
			parent = sqlparse.QuoteIdent(key.Schema) + "." + parent
		}
		d.set("foreign_key_checks", "off")
		d.statement("ALTER TABLE %s ADD CONSTRAINT %s FOREIGN KEY (%s) REFERENCES %s (%s)%s", nameOf(entry),
			sqlparse.QuoteIdent(key.Name), nameList(entry.NamesOfSlots(key.Slots)), parent, nameList(key.Columns), key.Actions)
	}
}

// Condition returns a check's text after any renaming of its table and columns.
func Condition(entry *catalog.Entry, check catalog.Check) (string, error) {
	condition, err := sqlparse.ParseExpr(check.Source.Text)
	var renames []rename
	sqlparse.Walk(condition, func(part sqlparse.Expr) bool {
		if ref, ok := part.(*sqlparse.ColumnRef); ok {
			if name := entry.NamesOfSlots([]int{check.Slots[ref.Name]})[0]; name != ref.Name || ref.Table != "" {
				renames = append(renames, rename{ref.Pos(), sqlparse.QuoteIdent(name)})
			}
		}
		return true
	})
	return applyRenames(check.Source.Text, renames), err
}
