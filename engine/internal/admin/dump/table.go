package dump

import (
	"context"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/sqlparse"
)

func (d *dumper) table(ctx context.Context, entry *catalog.Entry) error {
	d.createTable(entry)
	for _, partition := range d.Catalog.Partitions(entry) {
		// PARTITION OF would not keep the order of its columns.
		d.createTable(partition)
		d.statement("ALTER TABLE %s ATTACH PARTITION %s %s",
			nameOf(entry), nameOf(partition), partition.Partition.Bounds(len(entry.PartitionKey.Slots)))
	}
	if err := d.rows(ctx, entry); err != nil {
		return err
	}
	for _, column := range entry.Columns {
		if column.Sequence != nil && column.Sequence.Bounds != nil {
			d.sequenceState(entry, column)
		}
	}
	if !d.hasLateDefaults(entry) {
		d.defaults(entry)
	}
	d.checks(entry)
	return nil
}

func (d *dumper) createTable(entry *catalog.Entry) {
	columns := make([]string, len(entry.Columns))
	for i, column := range entry.Columns {
		columns[i] = "\n  " + sqlparse.QuoteIdent(column.Name) + " " + d.declaredType(column) + d.identity(entry, column)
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
		if column.Generated != nil {
			d.prepareFor(column.Generated)
			columns[i] += " GENERATED ALWAYS AS (" + FormulaText(entry, column.Generated) + ") STORED"
		}
	}
	partitioning := ""
	if entry.PartitionKey != nil {
		partitioning = " PARTITION BY " + PartitionKey(entry)
	}
	d.statement("CREATE TABLE %s (%s\n)%s%s", nameOf(entry), strings.Join(columns, ","), partitioning, withClause(entry))
}

// prepareFor makes the settings those under which a formula's text means what it did.
func (d *dumper) prepareFor(formula *catalog.Formula) {
	d.setZone(formula.Source.Zone)
	d.findTypesOf(formula.Expr)
}

// hasLateDefaults reports whether a table's defaults have to wait for all tables, as they may use the sequence of any.
func (d *dumper) hasLateDefaults(entry *catalog.Entry) bool {
	return entry.Kind == catalog.Table && (entry.PartitionKey != nil ||
		slices.ContainsFunc(entry.Columns, func(column catalog.Column) bool { return catalog.SequencesIn(column.Default) != nil }))
}

// defaults writes those of a table, and those by which its partitions differ from it.
func (d *dumper) defaults(table *catalog.Entry) {
	for _, entry := range append([]*catalog.Entry{table}, d.Catalog.Partitions(table)...) {
		for _, column := range entry.Columns {
			var inherited catalog.Source
			if entry != table {
				inherited = table.Columns[table.PositionOfSlot(column.Slot)].DefaultSource
			}
			switch name := sqlparse.QuoteIdent(column.Name); {
			case column.DefaultSource == inherited:
			case column.Default == nil:
				d.statement("ALTER TABLE %s ALTER COLUMN %s DROP DEFAULT", nameOf(entry), name)
			default:
				d.setZone(column.DefaultSource.Zone)
				d.findTypesOf(column.Default)
				d.statement("ALTER TABLE %s ALTER COLUMN %s SET DEFAULT %s", nameOf(entry), name, column.DefaultSource.Text)
			}
		}
	}
}

func (d *dumper) checks(entry *catalog.Entry) {
	for _, check := range entry.Checks {
		d.prepareFor(check.Formula())
		d.set("restoring", "on")
		d.statement("ALTER TABLE %s ADD CONSTRAINT %s CHECK (%s)%s", nameOf(entry), sqlparse.QuoteIdent(check.Name),
			FormulaText(entry, check.Formula()), when(check.NotValid, " NOT VALID"))
	}
}

func (d *dumper) indexes(entry *catalog.Entry) {
	for _, index := range entry.Indexes {
		for _, formula := range index.Formulas() {
			d.prepareFor(formula)
		}
		name, key := sqlparse.QuoteIdent(index.Name), IndexKey(entry, index)
		switch {
		case index.Primary:
			d.statement("ALTER TABLE %s ADD CONSTRAINT %s PRIMARY KEY %s", nameOf(entry), name, key)
		case index.Constraint:
			d.statement("ALTER TABLE %s ADD CONSTRAINT %s UNIQUE %s", nameOf(entry), name, key)
		default:
			d.statement("CREATE %sINDEX %s ON %s %s%s",
				when(index.Unique, "UNIQUE "), name, nameOf(entry), when(index.Method != "", "USING "+index.Method+" "), key)
		}
	}
}

// foreignKeys comes after all rows. It turns checks off, as rows that were written so may lack a parent.
func (d *dumper) foreignKeys(entry *catalog.Entry) {
	for _, key := range entry.ForeignKeys {
		d.set("foreign_key_checks", "off")
		d.statement("ALTER TABLE %s ADD CONSTRAINT %s %s", nameOf(entry), sqlparse.QuoteIdent(key.Name),
			ForeignKey(entry, key, sqlparse.QuoteIdent(key.Schema)+"."+sqlparse.QuoteIdent(key.Table)))
	}
}
