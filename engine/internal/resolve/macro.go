package resolve

import (
	"strings"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// LookupMacro returns the function or domain that a name means, or nil. The name may start with a schema and a dot.
func (r *Resolver) LookupMacro(kind sqlparse.ObjectKind, name string) *catalog.Macro {
	if macro := r.Catalog.Macro(kind, name); macro != nil {
		return macro
	}
	schema, bare, _ := strings.Cut(name, ".")
	if macro := r.Catalog.Macro(kind, bare); macro != nil && macro.Schema == schema {
		return macro
	}
	return nil
}

// Macro returns the definition of what LookupMacro finds.
func (r *Resolver) Macro(kind sqlparse.ObjectKind, name string) *sqlparse.CreateMacro {
	if macro := r.LookupMacro(kind, name); macro != nil {
		return macro.Parse()
	}
	return nil
}

// TypeOf returns the type that syntax names. That of a domain is its base type.
func (r *Resolver) TypeOf(syntax sqlparse.TypeName) (vector.Type, error) {
	t, err := r.Type(syntax.Name, syntax.Modifiers)
	if err == nil && syntax.Array {
		t = t.ConstrainedArray()
	}
	return t, sqlerr.Locate(err, syntax.Pos())
}
