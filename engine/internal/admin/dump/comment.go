package dump

import (
	"strings"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/sqlparse"
)

func (d *dumper) comment(object, text string) {
	if text != "" {
		d.statement("COMMENT ON %s IS %s", object, literal(text))
	}
}

func (d *dumper) comments(entry *catalog.Entry) {
	if entry.Kind == catalog.View && entry.Partition == nil && d.lostKey(entry) != nil {
		return
	}
	d.comment(strings.ToUpper(string(d.Catalog.Storing(entry).Kind))+" "+nameOf(entry), entry.Comment)
	for _, column := range entry.Columns {
		d.comment("COLUMN "+nameOf(entry)+"."+sqlparse.QuoteIdent(column.Name), column.Comment)
	}
	constraint := func(name string) string { return "CONSTRAINT " + sqlparse.QuoteIdent(name) + " ON " + nameOf(entry) }
	for _, index := range entry.Indexes {
		d.comment("INDEX "+entry.Qualify(index.Name), index.Comment)
	}
	for _, check := range entry.Checks {
		d.comment(constraint(check.Name), check.Comment)
	}
	for _, key := range entry.ForeignKeys {
		d.comment(constraint(key.Name), key.Comment)
	}
}

func (d *dumper) schemaAndTypeComments() {
	for _, schema := range d.Catalog.Schemas() {
		d.comment("SCHEMA "+sqlparse.QuoteIdent(schema), d.Catalog.SchemaComment(schema))
	}
	for _, enum := range d.Catalog.Enums() {
		d.comment("TYPE "+catalog.QualifiedType(enum.Type()), d.Catalog.TypeComment(enum.ID))
	}
}
