package dump

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/planner"
	"github.com/deltaloom/deltaloom/sqlparse"
)

const (
	// insertBytes is the length at which the next row starts another INSERT.
	insertBytes = 1 << 20
	// longestInsert is just under the parser's limit.
	longestInsert = 255 << 20
)

func (d *dumper) table(ctx context.Context, entry *catalog.Entry) error {
	columns := make([]string, len(entry.Columns))
	for i, column := range entry.Columns {
		columns[i] = "\n  " + sqlparse.QuoteIdent(column.Name) + " " + column.Type.String() + d.identity(entry, column)
		if column.NotNull {
			columns[i] += " NOT NULL"
		}
		if column.OnUpdate != nil {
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
			d.statement("ALTER TABLE %s ALTER COLUMN %s SET DEFAULT %s", nameOf(entry), sqlparse.QuoteIdent(column.Name), column.DefaultSource.Text)
		}
	}
	for _, check := range entry.Checks {
		condition, err := Condition(entry, check)
		if err != nil {
			return err
		}
		d.setZone(check.Source.Zone)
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

func (d *dumper) rows(ctx context.Context, entry *catalog.Entry) error {
	table, head := d.Root.Object(entry.ID).Table, "INSERT INTO "+nameOf(entry)
	if len(entry.Columns) == 0 {
		d.statement("%s SELECT FROM generate_series(1, %d)", head, table.Rows())
		return nil
	}
	if slices.ContainsFunc(entry.Columns, func(c catalog.Column) bool { return c.Sequence != nil }) {
		head += " OVERRIDING SYSTEM VALUE"
	}
	var values []byte
	flush := func() (err error) {
		if len(values) > longestInsert {
			return sqlerr.WithHint(sqlerr.New(sqlerr.LimitExceeded, "one of its rows is too long for a statement"), "a backup keeps it whole")
		}
		if len(values) > 0 {
			_, err = fmt.Fprintf(d.out, "%s VALUES%s;\n", head, values[1:])
		}
		values = values[:0]
		return cannotWrite(err)
	}
	err := table.Scan(entry.Slots(), nil, func(b *vector.Batch) error {
		for row := range b.Len {
			if values = appendRow(append(values, ",\n  "...), b, row); len(values) >= insertBytes {
				if err := flush(); err != nil {
					return err
				}
			}
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	return flush()
}

func appendRow(out []byte, b *vector.Batch, row int) []byte {
	separator := "("
	for _, col := range b.Cols {
		out, separator = append(out, separator...), ", "
		switch {
		case col.IsNull(row):
			out = append(out, "NULL"...)
		case col.Type.Kind.IsInteger():
			out = expr.AppendText(out, col, row, time.UTC)
		default:
			out = append(out, literal(string(expr.AppendText(nil, col, row, time.UTC)))...)
		}
	}
	return append(out, ')')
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
