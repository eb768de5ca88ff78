package pgcatalog

import (
	"cmp"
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
	if r.kind() == "I" {
		table = "ONLY " + table
	}
	return fmt.Sprintf("CREATE %sINDEX %s ON %s USING %s %s",
		unique, sqlparse.QuoteIdent(r.name), table, cmp.Or(r.index.Method, "btree"), dump.IndexKey(r.entry, *r.index))
}

func (v *View) constraintDefinition(c *constraint, pretty bool) string {
	_, words := c.kind()
	switch {
	case c.reference != nil:
		return v.referenceDefinition(c.reference)
	case c.check == nil:
		return words + " " + dump.IndexKey(c.entry, *c.key.index)
	}
	text := words + " ((" + c.condition() + "))"
	if pretty {
		text = words + " (" + c.condition() + ")"
	}
	if c.check.NotValid {
		text += " NOT VALID"
	}
	return text
}

func (c *constraint) condition() string { return dump.FormulaText(c.entry, c.check.Formula()) }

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
