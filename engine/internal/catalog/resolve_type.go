package catalog

import (
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/sqltype"
	"github.com/deltaloom/deltaloom/internal/vector"
)

// TypeBinding records which of the users' types a name in a stored query meant when that was created.
type TypeBinding struct {
	// Name is as in sqlparse.TypeName, with any schema before a dot.
	Name string
	ID   uint64
}

// ResolverOf returns a resolver that gives names the meaning that they have for an entry's query.
func (s Snapshot) ResolverOf(entry *Entry) *Resolver {
	return &Resolver{Snapshot: s, Fixed: entry.Bindings, TypeBindings: slices.Clone(entry.TypeBindings)}
}

// IsBuiltInType reports whether PostgreSQL has a type of this name, which hides a user's.
func IsBuiltInType(name string) bool {
	_, err := sqltype.Lookup(name, nil)
	return sqlerr.CodeOf(err) != sqlerr.UndefinedObject
}

// LookupEnum returns the enum that a name means, or nil.
func (r *Resolver) LookupEnum(schema, name string) *Enum {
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
	if enum := r.bindEnum(name); enum != nil {
		return sqltype.WithModifiers(enum.Type(), modifiers)
	}
	return t, err
}

func (r *Resolver) bindEnum(name string) *Enum {
	if at := slices.IndexFunc(r.TypeBindings, func(b TypeBinding) bool { return b.Name == name }); at >= 0 {
		return r.Catalog.Enum(r.TypeBindings[at].ID)
	}
	enum := r.LookupEnum("", name)
	if schema, bare, isQualified := strings.Cut(name, "."); enum == nil && isQualified {
		enum = r.LookupEnum(schema, bare)
	}
	if enum != nil {
		r.TypeBindings = append(r.TypeBindings, TypeBinding{name, enum.ID})
	}
	return enum
}
