package dump

import (
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// macros writes the functions and domains, each after those that it uses.
func (d *dumper) macros() {
	for _, macro := range d.Catalog.Macros() {
		d.macro(macro)
	}
}

func (d *dumper) macro(macro *catalog.Macro) {
	if d.written[macro.ID] {
		return
	}
	d.written[macro.ID] = true
	definition := macro.Parse()
	for _, used := range d.Catalog.Macros() {
		if used.IsNamedIn(definition) {
			d.macro(used)
		}
	}
	d.findEnumsOf(definition)
	d.statement("%s", macro.Statement())
}

// findEnumsOf sets the search path for a definition that may name an enum without its schema.
func (d *dumper) findEnumsOf(definition *sqlparse.CreateMacro) {
	_, types := sqlparse.Mentions(definition)
	var path []string
	for _, enum := range d.Catalog.Enums() {
		if slices.Contains(types, enum.Name) {
			path = append(path, enum.Schema)
		}
	}
	if len(path) > 0 {
		d.set("search_path", nameList(path))
	}
}

// declaredType spells a column's type or domain.
func (d *dumper) declaredType(column catalog.Column) string {
	if column.Domain == nil {
		return catalog.QualifiedType(column.Type)
	}
	d.findTypesOf(expr.Null(column.Type))
	return d.Catalog.Macro(sqlparse.DomainObject, column.Domain.Name).SQLName()
}
