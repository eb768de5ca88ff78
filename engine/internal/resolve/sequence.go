package resolve

import (
	"fmt"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/planner"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// LookupSequence finds the sequence that a name means.
func (r *Resolver) LookupSequence(schema, name string) (id catalog.ColumnID, found bool) {
	for _, candidate := range r.Namespace.Schemas(schema) {
		if id, found = r.Catalog.SequenceNamed(candidate, name); found || r.Catalog.Named(candidate, name) != nil {
			break
		}
	}
	return id, found
}

// FindSequence finds a sequence by a name that is a value, as SQL would read it.
func (r *Resolver) FindSequence(text string) (catalog.ColumnID, error) {
	name := sqlparse.ObjectName{Name: text}
	parsed, _ := sqlparse.ParseExpr(text) // what is no name is reported as not found
	if ref, ok := parsed.(*sqlparse.ColumnRef); ok && (ref.Schema == "" || ref.Schema == sqlparse.DatabaseName) {
		name.Schema, name.Name = ref.Table, ref.Name
	}
	id, found := r.LookupSequence(name.Schema, name.Name)
	if found {
		return id, nil
	}
	entry, err := r.Find(name)
	if err == nil {
		err = sqlerr.New(sqlerr.WrongObjectType, "%q is not a sequence", entry.Name)
	}
	return id, err
}

// sequenceAsView returns a view with a sequence's one row.
func sequenceAsView(id catalog.ColumnID, schema, name string) (*planner.Relation, error) {
	query, err := ParseQuery(fmt.Sprintf(
		"SELECT pg_catalog.sequence_value(%d, %d), 0::bigint, pg_catalog.sequence_is_called(%[1]d, %[2]d)", id.Entry, id.Slot))
	return &planner.Relation{ID: id.Entry, Schema: schema, Name: name, Kind: planner.View, Query: query, Columns: []planner.Column{
		{Name: "last_value", Type: vector.Int8.Type()}, {Name: "log_cnt", Type: vector.Int8.Type()}, {Name: "is_called", Type: vector.Bool.Type()},
	}}, err
}
