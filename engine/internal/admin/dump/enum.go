package dump

import (
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/resolve"
	"github.com/deltaloom/deltaloom/internal/expr"
)

func (d *dumper) enums() {
	for _, enum := range d.Catalog.Enums() {
		labels := make([]string, len(enum.Labels))
		for i, label := range enum.Labels {
			labels[i] = literal(label.Text)
		}
		d.statement("CREATE TYPE %s AS ENUM (%s)", catalog.QualifiedType(enum.Type()), strings.Join(labels, ", "))
	}
}

// findTypesOf sets the search path for the text of a default or a check, which may name a type or a sequence without its schema.
func (d *dumper) findTypesOf(value *expr.Expr) {
	var path []string
	for _, id := range catalog.SequencesIn(value) {
		path = append(path, d.Catalog.Entry(id.Entry).Schema)
	}
	for _, enum := range d.Catalog.Enums() {
		if expr.HasUserType(value, enum.ID) && !slices.Contains(path, enum.Schema) {
			path = append(path, enum.Schema)
		}
	}
	if len(path) > 0 {
		d.set("search_path", nameList(path))
	}
}

// withTypeSchemas extends a search path by the schemas of the types that a query names.
func (d *dumper) withTypeSchemas(path []string, entry *catalog.Entry) []string {
	for _, binding := range entry.TypeBindings {
		if enum := d.Catalog.Enum(binding.ID); binding.Name == enum.Name && !slices.Contains(path, enum.Schema) {
			path = append(path, enum.Schema)
		}
	}
	return path
}

// findsTypes reports whether the names of types in a query mean to a resolver what they did.
func findsTypes(resolver *resolve.Resolver, entry *catalog.Entry) bool {
	return !slices.ContainsFunc(entry.TypeBindings, func(binding catalog.TypeBinding) bool {
		t, _ := resolver.Type(binding.Name, nil) // one that is not found has no id
		return t.UserID() != binding.ID
	})
}
