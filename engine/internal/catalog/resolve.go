package catalog

import (
	"context"
	"slices"
	"time"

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
		var implicit []string
		if n.Temporary != "" {
			implicit = append(implicit, n.Temporary)
		}
		if !slices.Contains(n.SearchPath, PostgresSchema) {
			implicit = append(implicit, PostgresSchema)
		}
		return append(implicit, n.SearchPath...)
	case qualifier == TemporarySchema:
		return []string{n.Temporary}
	case IsTemporarySchema(qualifier):
		return nil
	}
	return []string{qualifier}
}

// Resolver finds relations by name, and is a planner.Catalog for one statement.
type Resolver struct {
	// Context, which may be nil, is that of the statement.
	Context context.Context
	Snapshot
	Namespace Namespace
	// Fixed, if not nil, gives names the meaning that they had for a stored query.
	Fixed []Binding
	// TypeBindings has the users' types that have been named, each of which keeps its meaning.
	TypeBindings []TypeBinding
	// Maintained hides the keys of tables with a retention, since a key can come again once its row is forgotten.
	Maintained bool
	// ChangesCalls lists the calls of changes that the planner has met.
	ChangesCalls []ChangesCall
	// Files is nil for a query that will be stored.
	Files FileDescriber

	resolved []resolution
}

type resolution struct {
	schema, name string
	relation     *planner.Relation
}

// Lookup returns the entry that a name means, or nil.
func (r *Resolver) Lookup(schema, name string) *Entry {
	for _, candidate := range r.Namespace.Schemas(schema) {
		if entry := r.Catalog.Named(candidate, name); entry != nil {
			return entry
		}
	}
	return nil
}

// Find is Lookup with an error in place of nil.
func (r *Resolver) Find(name sqlparse.ObjectName) (*Entry, error) {
	if entry := r.Lookup(name.Schema, name.Name); entry != nil {
		return entry, nil
	}
	err := sqlerr.New(sqlerr.UndefinedTable, "relation %q does not exist", name.String())
	return nil, sqlerr.At(sqlerr.Suggest(err, name.Name, r.RelationNames(name.Schema)), name.Pos())
}

// FindText finds a relation by a name that is a value: as it is spelt, or else as SQL reads it.
func (r *Resolver) FindText(text string) (*Entry, error) {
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
	return &planner.Planner{Catalog: r, Zone: zone, Functions: functions}
}

// RelationNames lists the names that can follow a qualifier.
func (r *Resolver) RelationNames(schema string) []string {
	var names []string
	for _, candidate := range r.Namespace.Schemas(schema) {
		names = append(names, project(r.Catalog.InSchema(candidate), func(e *Entry) string { return e.Name })...)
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
	if at := slices.IndexFunc(r.Fixed, func(b Binding) bool { return b.Schema == schema && b.Name == name }); at >= 0 {
		relation, err = r.Describe(r.Fixed[at].asSeen(r.Catalog.Entry(r.Fixed[at].ID)))
	} else if entry := r.Lookup(schema, name); entry != nil {
		relation, err = r.Describe(entry)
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
func (r *Resolver) Bindings(statement *planner.Statement) []Binding {
	return project(r.resolved, func(known resolution) Binding {
		relation := known.relation
		binding := Binding{Schema: known.schema, Name: known.name, ID: relation.ID, Home: relation.Schema}
		binding.Columns = project(relation.Columns, func(c planner.Column) BoundColumn {
			return BoundColumn{Name: c.Name, Slot: c.Slot, Type: c.Type}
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

// asSeen returns the entry under the names, and with the columns, of the binding.
// A column that has been dropped is still there, though the query does not use it.
func (b Binding) asSeen(entry *Entry) *Entry {
	seen := *entry
	seen.Schema, seen.Name = b.Home, b.Name
	seen.Columns = project(b.Columns, func(bound BoundColumn) Column {
		column := Column{Slot: bound.Slot, Type: bound.Type}
		if at := entry.PositionOfSlot(bound.Slot); at >= 0 {
			column = entry.Columns[at]
		}
		column.Name = bound.Name
		return column
	})
	return &seen
}

var plannerKinds = map[Kind]planner.Kind{
	Table: planner.Table, View: planner.View, DynamicTable: planner.DynamicTable, SystemTable: planner.SystemTable,
}

// Describe presents an entry to the planner, with the statistics of its rows.
func (s Snapshot) Describe(entry *Entry) (*planner.Relation, error) {
	relation := &planner.Relation{
		ID: entry.ID, Schema: entry.Schema, Name: entry.Name, Kind: plannerKinds[entry.Kind],
		Columns: project(entry.Columns, Column.ForPlanner), AppendOnly: entry.AppendOnly,
	}
	if entry.Kind == View {
		var err error
		relation.Query, err = ParseQuery(entry.Query)
		relation.Scope = s.ResolverOf(entry)
		return relation, err
	}
	for _, index := range entry.Keys() {
		if positions := project(index.Slots, entry.PositionOfSlot); !slices.Contains(positions, -1) {
			relation.Keys = append(relation.Keys, planner.Key{Name: index.Name, Columns: positions})
		}
	}
	object := s.Root.Object(entry.ID)
	// A paused table that was given a new query still holds the old one's rows.
	if entry.Dynamic != nil && (object.Derived != nil || object.Table == nil || object.Table.Rows() == 0) {
		describeResult(relation, entry)
	}
	if object != nil && object.Table != nil {
		relation.Rows = float64(object.Table.Rows())
		for i := range relation.Columns {
			relation.Columns[i].Distinct = object.Table.EstimateDistinct(relation.Columns[i].Slot)
		}
	}
	return relation, nil
}

func describeResult(relation *planner.Relation, entry *Entry) {
	dynamic := entry.Dynamic
	relation.AppendOnly, relation.Rows = dynamic.IsAppendOnly(), dynamic.Plan.Rows
	for i, column := range entry.Columns {
		if column.Slot < len(dynamic.Plan.Columns) {
			relation.Columns[i].Distinct = dynamic.Plan.Columns[column.Slot].Distinct
		}
	}
	for _, slots := range dynamic.Plan.Unique {
		if positions := project(slots, entry.PositionOfSlot); !slices.Contains(positions, -1) {
			relation.Keys = append(relation.Keys, planner.Key{Columns: positions, NullsEqual: true})
		}
	}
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
