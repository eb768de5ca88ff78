// Package resolve finds what the names in a statement mean, and presents those relations to the planner.
package resolve

import (
	"context"
	"slices"
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/planner"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// Namespace says where one session looks for names.
type Namespace struct {
	SearchPath []string
	// Temporary is the real name of the session's temporary schema, or empty if it has none.
	Temporary string
}

// Schemas lists where to look for a name with a qualifier, which may be empty.
func (n Namespace) Schemas(qualifier string) []string {
	switch {
	case qualifier == "":
		implicit := make([]string, 0, 2+len(n.SearchPath))
		if n.Temporary != "" {
			implicit = append(implicit, n.Temporary)
		}
		if !slices.Contains(n.SearchPath, catalog.PostgresSchema) {
			implicit = append(implicit, catalog.PostgresSchema)
		}
		return append(implicit, n.SearchPath...)
	case qualifier == catalog.TemporarySchema:
		return []string{n.Temporary}
	case catalog.IsTemporarySchema(qualifier):
		return nil
	}
	return []string{qualifier}
}

// Resolver finds relations by name, and is a planner.Catalog for one statement.
type Resolver struct {
	// Rules says which rewrite rules its planner leaves out.
	Rules planner.RuleOptions
	// Context, which may be nil, is that of the statement.
	Context context.Context
	catalog.Snapshot
	Namespace Namespace
	// Fixed, if not nil, gives names the meaning that they had for a stored query.
	Fixed []catalog.Binding
	// TypeBindings has the users' types that have been named, each of which keeps its meaning.
	TypeBindings []catalog.TypeBinding
	// Maintained hides the keys of tables with a retention, since a key can come again once its row is forgotten.
	Maintained bool
	// ChangesCalls lists the calls of changes that the planner has met.
	ChangesCalls []ChangesCall
	// Files is nil for a query that will be stored.
	Files FileDescriber
	// Target is what a write to a partition changes, once Retarget has met one.
	Target *catalog.Entry
	// Returned has the rows of the writes in the statement's WITH.
	Returned []*planner.Relation

	resolved []resolution
}

type resolution struct {
	schema, name string
	relation     *planner.Relation
}

// Lookup returns the entry that a name means, or nil.
func (r *Resolver) Lookup(schema, name string) *catalog.Entry {
	for _, candidate := range r.Namespace.Schemas(schema) {
		if entry := r.Catalog.Named(candidate, name); entry != nil {
			return entry
		}
	}
	return nil
}

// Find is Lookup with an error in place of nil.
func (r *Resolver) Find(name sqlparse.ObjectName) (*catalog.Entry, error) {
	if entry := r.Lookup(name.Schema, name.Name); entry != nil {
		return entry, nil
	}
	err := sqlerr.New(sqlerr.UndefinedTable, "relation %q does not exist", name.String())
	return nil, sqlerr.At(sqlerr.SuggestRelation(err, name.Schema, name.Name, r.RelationNames(name.Schema)), name.Pos())
}

// FindText finds a relation by a name that is a value: as it is spelt, or else as SQL reads it.
func (r *Resolver) FindText(text string) (*catalog.Entry, error) {
	if entry := r.Lookup("", text); entry != nil {
		return entry, nil
	}
	name := sqlparse.ObjectName{Name: text}
	parsed, _ := sqlparse.ParseExpr(text) // what is no name is reported as not found
	if ref, ok := parsed.(*sqlparse.ColumnRef); ok && ref.Schema == "" {
		name.Schema, name.Name = ref.Table, ref.Name
	}
	return r.Find(name)
}

// Planner returns a planner that finds its relations through r.
func (r *Resolver) Planner(zone *time.Location, functions *expr.Registry) *planner.Planner {
	return &planner.Planner{Catalog: r, Zone: zone, Functions: functions, Rules: r.Rules}
}

// RelationNames lists the names that can follow a qualifier.
func (r *Resolver) RelationNames(schema string) []string {
	var names []string
	for _, candidate := range r.Namespace.Schemas(schema) {
		names = append(names, project(r.Catalog.InSchema(candidate), func(e *catalog.Entry) string { return e.Name })...)
	}
	return names
}

// Relation describes what a name means, or returns nil.
func (r *Resolver) Relation(schema, name string) (*planner.Relation, error) {
	for _, known := range r.resolved {
		if known.schema == schema && known.name == name {
			return known.relation, nil
		}
	}
	var relation *planner.Relation
	var err error
	if at := slices.IndexFunc(r.Fixed, func(b catalog.Binding) bool { return b.Schema == schema && b.Name == name }); at >= 0 {
		relation, err = Describe(r.Snapshot, asSeen(r.Fixed[at], r.Catalog.Entry(r.Fixed[at].ID)))
	} else if schema == ReturnedSchema {
		return r.returned(name), nil
	} else if schema == TargetSchema && r.Target != nil {
		relation, err = Describe(r.Snapshot, r.Target)
	} else if entry := r.Lookup(schema, name); entry != nil && entry.Kind != catalog.SequenceKind {
		relation, err = Describe(r.Snapshot, entry)
	} else if id, found := r.LookupSequence(schema, name); found && r.Files != nil {
		return sequenceAsView(id, r.Catalog.Entry(id.Entry).Schema, name)
	} else if found {
		return nil, sqlerr.Unsupported("reading a sequence in a view or dynamic table")
	}
	if relation != nil {
		if scope, isView := relation.Scope.(*Resolver); isView {
			scope.Maintained = r.Maintained
		} else if r.Maintained && r.Catalog.Entry(relation.ID).Retention != 0 {
			relation.Keys = nil
		}
		r.resolved = append(r.resolved, resolution{schema, name, relation})
	}
	return relation, err
}

// Bindings returns the meaning of the names in a statement that was planned with r.
func (r *Resolver) Bindings(statement *planner.Statement) []catalog.Binding {
	return project(r.resolved, func(known resolution) catalog.Binding {
		relation := known.relation
		binding := catalog.Binding{Schema: known.schema, Name: known.name, ID: relation.ID, Home: relation.Schema}
		binding.Columns = project(relation.Columns, func(c planner.Column) catalog.BoundColumn {
			return catalog.BoundColumn{Name: c.Name, Slot: c.Slot, Type: c.Type}
		})
		for _, use := range statement.Uses {
			if use.Relation.ID == relation.ID {
				for _, position := range use.Columns {
					binding.Columns[position].Used = true
				}
			}
		}
		return binding
	})
}

// ParseQuery parses the stored text of a query. Its nodes have no place, since
// that would not be a place in the statement that is running.
func ParseQuery(text string) (*sqlparse.Query, error) {
	statements, err := sqlparse.ParseGenerated(text, sqlerr.Pos{})
	if err != nil {
		return nil, err
	}
	if len(statements) == 1 {
		if query, ok := statements[0].(*sqlparse.Query); ok {
			return query, nil
		}
	}
	return nil, sqlerr.New(sqlerr.DataCorrupted, "a stored definition is not a query: %s", text)
}

// Lifetime lets a cancellation end planning.
func (r *Resolver) Lifetime() context.Context { return r.Context }
