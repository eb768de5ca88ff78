package ddl

import (
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// copyColumns runs LIKE. It returns the indexes that are to be copied once the table exists.
func (e *Editor) copyColumns(entry *catalog.Entry, like sqlparse.Like) (indexes []catalog.Index, err error) {
	source, err := e.resolver().Find(like.Table)
	if err != nil {
		return nil, err
	} else if source.Kind == catalog.SequenceKind {
		return nil, errWrongKind(like.Table, source, "table")
	}
	includes := func(option string) bool { return slices.Contains(like.Including, option) }
	first := len(entry.Columns)
	slotOf := func(slot int) int { return first + source.PositionOfSlot(slot) }
	if first+len(source.Columns) > mostColumns {
		return nil, errorAt(like.Table, sqlerr.TooManyColumns, "tables can have at most %d columns", mostColumns)
	}
	for _, column := range source.Columns {
		if entry.Position(column.Name) >= 0 {
			return nil, errColumnExists(like.Table, entry, column.Name)
		}
		column = e.copyOf(source, column, includes)
		column.Slot, column.Generated = slotOf(column.Slot), column.Generated.Moved(slotOf)
		entry.Columns = append(entry.Columns, column)
	}
	commented := func(comment string) string {
		if includes("comments") {
			return comment
		}
		return ""
	}
	for i := 0; i < len(source.Checks) && includes("constraints"); i++ {
		check := source.Checks[i].Moved(slotOf)
		check.Comment = commented(check.Comment)
		entry.Checks = append(entry.Checks, check)
	}
	for i := 0; i < len(source.Indexes) && includes("indexes"); i++ {
		index := source.Indexes[i].Moved(slotOf)
		index.Comment = commented(index.Comment)
		indexes = append(indexes, index)
	}
	return indexes, nil
}

// copyOf returns what LIKE keeps of a column. A serial one shares its sequence with the copy, and an identity does not.
func (e *Editor) copyOf(source *catalog.Entry, column catalog.Column, includes func(option string) bool) catalog.Column {
	sequence := column.Sequence
	column.Sequence, column.SequenceName = nil, ""
	switch {
	case sequence != nil && column.Serial:
		id := catalog.ColumnID{Entry: source.ID, Slot: column.Slot}
		column.Serial, column.DefaultSource = false, catalog.Source{Text: e.nextvalText(id), Zone: e.Settings.ZoneName}
		column.Default, _ = expr.Cast(catalog.Nextval(id), column.Type, expr.Assignment) // integers always convert
	case sequence != nil && includes("identity"):
		column.Sequence = sequence.Restarted()
	}
	if !includes("defaults") {
		column.Default, column.DefaultSource, column.OnUpdate, column.OnUpdateSource = nil, catalog.Source{}, nil, catalog.Source{}
	}
	if !includes("generated") {
		column.Generated = nil
	}
	if !includes("comments") {
		column.Comment = ""
	}
	return column
}
