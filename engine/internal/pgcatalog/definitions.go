package pgcatalog

import (
	"fmt"
	"strings"

	"github.com/deltaloom/deltaloom/engine/internal/admin/dump"
	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// Expressions and queries are given as they were written, where PostgreSQL prints its own tree.

func (v *View) queryOf(entry *catalog.Entry) any {
	if entry.Query == "" {
		return nil
	}
	return " " + v.Catalog.Definition(entry) + ";"
}

// indexDefinition leaves out the schema of a visible table if it is to be pretty.
func (v *View) indexDefinition(r *relation, pretty bool) string {
	schema, unique := r.entry.Schema, ""
	if r.entry.IsTemporary() {
		schema = catalog.TemporarySchema
	}
	table := sqlparse.QuoteIdent(schema) + "." + sqlparse.QuoteIdent(r.entry.Name)
	if pretty {
		table = v.nameOfRelation(r.entry.OID())
	}
	if r.index.Unique {
		unique = "UNIQUE "
	}
	return fmt.Sprintf("CREATE %sINDEX %s ON %s USING btree (%s)", unique, sqlparse.QuoteIdent(r.name), table, columnList(r.entry, r.index.Slots))
}

func (c *constraint) definition(pretty bool) string {
	_, words := c.kind()
	switch {
	case c.check == nil:
		return words + " (" + columnList(c.entry, c.slots) + ")"
	case pretty:
		return words + " (" + c.condition() + ")"
	}
	return words + " ((" + c.condition() + "))"
}

func (c *constraint) condition() string {
	text, _ := dump.Condition(c.entry, *c.check) // text that does not parse is left as it is
	return text
}

func columnList(entry *catalog.Entry, slots []int) string {
	names := entry.NamesOfSlots(slots)
	for i, name := range names {
		names[i] = sqlparse.QuoteIdent(name)
	}
	return strings.Join(names, ", ")
}

// options returns reloptions: name=value for each option that is not at its default.
func options(entry *catalog.Entry) any {
	list := dump.Options(entry)
	for i, option := range list {
		name, value, _ := strings.Cut(option, " = ")
		if parsed, err := sqlparse.ParseExpr(value); err == nil {
			if literal, ok := parsed.(*sqlparse.Literal); ok {
				value = literal.Text
			}
		}
		list[i] = name + "=" + value
	}
	return when(len(list) > 0, list)
}
