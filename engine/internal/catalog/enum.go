package catalog

import (
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/record"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// Enum is a type that a user has defined by its labels. It is immutable once it is in a Catalog.
//
// Entries store only its ID, and in memory point to its one vector.UserType. So changing
// an enum reads the entries that refer to it again, and changes none of their stored bytes.
type Enum struct {
	// ID is taken from the ids of entries, and so is the next one, for the enum's array type.
	ID           uint64
	Schema, Name string
	Labels       []vector.Label
	// Declared is as for an Entry.
	Declared bool

	user *vector.UserType
}

// link makes the form in which types refer to the enum.
func (e *Enum) link() {
	oid := uint32(e.ID + firstUserOID)
	e.user = &vector.UserType{
		ID: e.ID, Schema: e.Schema, Name: e.Name, SQLName: sqlparse.QuoteIdent(e.Name), OID: oid, ArrayOID: oid + 1,
		Labels: e.Labels, Positions: make(map[string]int64, len(e.Labels)),
	}
	if e.Schema != PublicSchema || IsBuiltInType(e.Name) {
		e.user.SQLName = QualifiedType(e.Type())
	}
	for _, label := range e.Labels {
		e.user.Positions[label.Text] = label.Position
	}
}

// droppedType stands for a type that only a dropped column still has. No value of it is read, so text will do.
func droppedType(id uint64) *vector.UserType {
	return &vector.UserType{ID: id, Schema: PostgresSchema, Name: "text", SQLName: "text"}
}

// Type returns the type of the enum's values.
func (e *Enum) Type() vector.Type { return vector.Type{Kind: vector.Enum, User: e.user} }

// String is the kind and the name, for messages.
func (e *Enum) String() string { return "type " + QualifiedType(e.Type()) }

// LabelIndex returns where a label is in Labels, or -1.
func (e *Enum) LabelIndex(text string) int {
	return slices.IndexFunc(e.Labels, func(label vector.Label) bool { return label.Text == text })
}

// QualifiedType spells a type so that it means the same under every search path.
func QualifiedType(t vector.Type) string {
	switch {
	case t.User == nil, t.IsInline():
		return t.Declaration()
	case t.Kind == vector.Array:
		return QualifiedType(t.Element()) + "[]"
	}
	return sqlparse.QuoteIdent(t.User.Schema) + "." + sqlparse.QuoteIdent(t.User.Name)
}

// Enums lists the enums in order of creation. Callers must not change the list.
func (c *Catalog) Enums() []*Enum { return c.header.Enums }

func (c *Catalog) findEnum(matches func(*Enum) bool) *Enum {
	if at := slices.IndexFunc(c.header.Enums, matches); at >= 0 {
		return c.header.Enums[at]
	}
	return nil
}

// Enum returns the enum with an id, or nil.
func (c *Catalog) Enum(id uint64) *Enum { return c.findEnum(func(e *Enum) bool { return e.ID == id }) }

// EnumNamed returns the enum with a name in a schema, or nil.
func (c *Catalog) EnumNamed(schema, name string) *Enum {
	return c.findEnum(func(e *Enum) bool { return e.Name == name && e.Schema == schema })
}

// UserTypes lists the types that users have defined, and the arrays of them.
func (c *Catalog) UserTypes() (types []vector.Type) {
	for _, enum := range c.header.Enums {
		types = append(types, enum.Type(), enum.Type().Array())
	}
	return types
}

func (c *Catalog) userType(id uint64) any {
	if enum := c.Enum(id); enum != nil {
		return enum.user
	}
	return nil
}

// Current returns this catalog's version of types from an earlier one. One that has been dropped becomes Unknown.
func (c *Catalog) Current(types []vector.Type) []vector.Type {
	return project(types, func(t vector.Type) vector.Type {
		if t.User == nil || t.IsInline() {
			return t
		}
		enum := c.Enum(t.User.ID)
		if enum == nil {
			return vector.Type{}
		}
		t.User = enum.user
		return t
	})
}

// PutEnum returns a snapshot with an enum added or replaced.
func (s Snapshot) PutEnum(enum Enum, functions *expr.Registry) (Snapshot, error) {
	enum.link()
	c := s.Catalog.clone()
	c.header.Enums = slices.Clone(c.header.Enums)
	if at := slices.Index(c.header.Enums, c.Enum(enum.ID)); at >= 0 {
		c.header.Enums[at] = &enum
		return s.relinked(c, enum.ID, functions)
	}
	c.header.Enums, c.header.NextID = append(c.header.Enums, &enum), enum.ID+2
	return c.storedIn(new(*s.Root)), nil
}

// RemoveEnum returns a snapshot without an enum, on which nothing may depend.
func (s Snapshot) RemoveEnum(id uint64, functions *expr.Registry) (Snapshot, error) {
	c := s.Catalog.clone()
	c.header.Enums = slices.DeleteFunc(slices.Clone(c.header.Enums), func(e *Enum) bool { return e.ID == id })
	return s.relinked(c, id, functions)
}

// relinked reads again, into a changed copy of the catalog, each entry that refers to a type.
func (s Snapshot) relinked(c *Catalog, id uint64, functions *expr.Registry) (Snapshot, error) {
	for _, old := range s.Catalog.Entries() {
		entry, object, refers := new(Entry), s.Root.Object(old.ID), false
		err := record.DecodeLinked(EntrySchema, object.Definition, entry, func(met uint64) any {
			refers = refers || met == id
			return c.userType(met)
		})
		if err != nil {
			return s, sqlerr.New(sqlerr.Internal, "cannot read the definition of %s again: %w", old, err)
		}
		if !refers {
			continue
		}
		for i, column := range old.Columns {
			entry.Columns[i].Sequence = column.Sequence // It goes on counting.
		}
		if entry.Dynamic != nil {
			entry.Dynamic.Link(functions, object.Derived)
			entry.Dynamic.outdated = old.Dynamic.outdated
		}
		c.remove(old.ID)
		c.add(entry)
	}
	return c.storedIn(new(*s.Root)), nil
}

// DependsOnType reports whether the entry's columns, constraints or query use the user's type with an id.
func (e *Entry) DependsOnType(id uint64) bool {
	inColumn := func(c Column) bool {
		return c.Type.UserID() == id || expr.HasUserType(c.Default, id) || expr.HasUserType(c.OnUpdate, id)
	}
	inBinding := func(b Binding) bool {
		return slices.ContainsFunc(b.Columns, func(c BoundColumn) bool { return c.Used && c.Type.UserID() == id })
	}
	return slices.ContainsFunc(e.Columns, inColumn) || slices.ContainsFunc(e.Bindings, inBinding) ||
		slices.ContainsFunc(e.Checks, func(c Check) bool { return expr.HasUserType(c.Condition, id) }) ||
		slices.ContainsFunc(e.Formulas(), func(f *Formula) bool { return f.HasUserType(id) }) ||
		slices.ContainsFunc(e.TypeBindings, func(b TypeBinding) bool { return b.ID == id })
}

// TypeDependants lists the entries that depend on the user's type with an id.
func (c *Catalog) TypeDependants(id uint64) []*Entry {
	return slices.DeleteFunc(slices.Clone(c.Entries()), func(e *Entry) bool { return !e.DependsOnType(id) })
}

// IsBuiltInType reports whether PostgreSQL has a type of this name, which hides a user's.
func IsBuiltInType(name string) bool {
	_, err := sqltype.Lookup(name, nil)
	return sqlerr.CodeOf(err) != sqlerr.UndefinedObject
}
