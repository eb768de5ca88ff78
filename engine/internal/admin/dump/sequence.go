package dump

import (
	"fmt"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/planner"
	"github.com/deltaloom/deltaloom/sqlparse"
)

func (d *dumper) sequence(entry *catalog.Entry) {
	column := entry.Columns[0]
	d.statement("CREATE SEQUENCE %s AS %s %s", nameOf(entry), column.Type, sequenceOptions(column, column.Sequence.Start))
	d.sequenceState(entry, column)
}

func sequenceOptions(column catalog.Column, start int64) string {
	text := fmt.Sprintf("START WITH %d INCREMENT BY %d", start, column.Sequence.Increment)
	if column.Sequence.Bounds != nil {
		limits := column.Limits()
		text += fmt.Sprintf(" MINVALUE %d MAXVALUE %d%s", limits.Min, limits.Max, when(limits.Cycle, " CYCLE"))
	}
	return text
}

func (d *dumper) sequenceState(entry *catalog.Entry, column catalog.Column) {
	if value, isCalled := column.StoredState(d.Root.Object(entry.ID).Progress); isCalled || value != column.Sequence.Start {
		d.statement("SELECT pg_catalog.setval(%s, %d, %t)", literal(entry.Qualify(entry.SequenceName(column))), value, isCalled)
	}
}

// identity makes a sequence without bounds start where it would have gone on. One with bounds is left to sequenceState.
func (d *dumper) identity(entry *catalog.Entry, column catalog.Column) string {
	s := column.Sequence
	if s == nil {
		return ""
	}
	start, generation := s.Start, "BY DEFAULT"
	if s.Bounds == nil {
		last, isCalled := column.StoredState(d.Root.Object(entry.ID).Progress)
		start = last
		if next := last + s.Increment; isCalled && next > last == (s.Increment > 0) {
			start = next
		}
	}
	if s.Kind == planner.IdentityAlways {
		generation = "ALWAYS"
	}
	return fmt.Sprintf(" GENERATED %s AS IDENTITY (%s)", generation, sequenceOptions(column, start)+
		when(column.SequenceName != "", " SEQUENCE NAME "+sqlparse.QuoteIdent(column.SequenceName))+
		when(s.Kind == planner.AutoIncrement, " AUTO_INCREMENT")+when(column.Serial, " SERIAL"))
}

func (d *dumper) owner(entry *catalog.Entry) {
	if entry.Owner != nil {
		table, column := d.Catalog.Column(*entry.Owner)
		d.statement("ALTER SEQUENCE %s OWNED BY %s.%s", nameOf(entry), nameOf(table), sqlparse.QuoteIdent(column.Name))
	}
}
