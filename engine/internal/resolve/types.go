package resolve

import (
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// Of returns a resolver that gives names the meaning that they have for an entry's query.
func Of(s catalog.Snapshot, entry *catalog.Entry) *Resolver {
	return &Resolver{Snapshot: s, Fixed: entry.Bindings, TypeBindings: slices.Clone(entry.TypeBindings)}
}

// LookupEnum returns the enum that a name means, or nil.
func (r *Resolver) LookupEnum(schema, name string) *catalog.Enum {
	for _, candidate := range r.Namespace.Schemas(schema) {
		if enum := r.Catalog.EnumNamed(candidate, name); enum != nil {
			return enum
		}
	}
	return nil
}

// Type returns the type, built in or not, with a name and modifiers.
func (r *Resolver) Type(name string, modifiers []int) (vector.Type, error) {
	t, err := sqltype.Lookup(name, modifiers)
	if sqlerr.CodeOf(err) != sqlerr.UndefinedObject {
		return t, err
	}
	if domain := r.Macro(sqlparse.DomainObject, name); domain != nil && len(modifiers) > 0 {
		return t, sqlerr.New(sqlerr.SyntaxError, "type modifier is not allowed for type %q", name)
	} else if domain != nil {
		return r.TypeOf(domain.Type)
	}
	if enum := r.bindEnum(name); enum != nil {
		return sqltype.WithModifiers(enum.Type(), modifiers)
	}
	return t, err
}

func (r *Resolver) bindEnum(name string) *catalog.Enum {
	if at := slices.IndexFunc(r.TypeBindings, func(b catalog.TypeBinding) bool { return b.Name == name }); at >= 0 {
		return r.Catalog.Enum(r.TypeBindings[at].ID)
	}
	enum := r.LookupEnum("", name)
	if schema, bare, isQualified := strings.Cut(name, "."); enum == nil && isQualified {
		enum = r.LookupEnum(schema, bare)
	}
	if enum != nil {
		r.TypeBindings = append(r.TypeBindings, catalog.TypeBinding{Name: name, ID: enum.ID})
	}
	return enum
}
