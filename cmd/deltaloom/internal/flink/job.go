package flink

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/deltaloom/deltaloom/internal/hooks/inspect"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// job is the chosen relations and what they read, as Flink sees them.
type job struct {
	numericScale int
	relations    map[uint64]*inspect.Relation
	objects      map[uint64]*object
	// sources and views are in an order in which they can be created. results are the views that get a sink.
	sources, views, results []*object
	names                   names
	refusals                []string
}

// object is a relation as a source or a view.
type object struct {
	*inspect.Relation
	stream stream
	// query is that of a view.
	query string
	// connector is the WITH clause of a source, or of a result's sink.
	connector map[string]string
}

func newJob(snapshot inspect.Snapshot, options Options) (*job, error) {
	j := &job{numericScale: options.NumericScale, relations: map[uint64]*inspect.Relation{}, objects: map[uint64]*object{}, names: names{}}
	for _, relation := range snapshot.Relations {
		j.relations[relation.ID] = relation
	}
	chosen, err := choose(snapshot.Relations, options.Tables)
	if err != nil {
		return nil, err
	}
	for _, relation := range chosen {
		if o := j.add(relation); o.Plan != nil {
			j.results = append(j.results, o)
		}
	}
	return j, nil
}

// choose returns the named relations, or all if there are no names.
func choose(relations []*inspect.Relation, wanted []string) ([]*inspect.Relation, error) {
	if len(relations) == 0 {
		return nil, sqlerr.New(sqlerr.UndefinedTable, "the database has no table to export")
	}
	isCalled := func(r *inspect.Relation, name string) bool {
		return name == r.QualifiedName() || r.Schema == "" && name == "public."+r.Name
	}
	for _, name := range wanted {
		if !slices.ContainsFunc(relations, func(r *inspect.Relation) bool { return isCalled(r, name) }) {
			err := sqlerr.New(sqlerr.UndefinedTable, "there is no table or dynamic table %q", name)
			return nil, sqlerr.Suggest(err, name, each(relations, (*inspect.Relation).QualifiedName))
		}
	}
	return slices.DeleteFunc(slices.Clone(relations), func(r *inspect.Relation) bool {
		return len(wanted) > 0 && !slices.ContainsFunc(wanted, func(name string) bool { return isCalled(r, name) })
	}), nil
}

func (j *job) refuse(relation *inspect.Relation, construct string) {
	kind := "table"
	if relation.Plan != nil {
		kind = "dynamic table"
	}
	if refusal := fmt.Sprintf("%s %q: %s", kind, relation.QualifiedName(), construct); !slices.Contains(j.refusals, refusal) {
		j.refusals = append(j.refusals, refusal)
	}
}

// add adds a relation after those that it reads.
func (j *job) add(relation *inspect.Relation) *object {
	if o := j.objects[relation.ID]; o != nil {
		return o
	}
	o := &object{Relation: relation, stream: stream{name: quoteName(j.names.fresh(relation.QualifiedName()))}}
	j.objects[relation.ID] = o
	for _, name := range append(each(o.Columns, func(c inspect.Column) string { return c.Name }), o.QualifiedName()) {
		if strings.ContainsFunc(name, unicode.IsControl) {
			j.refuse(relation, fmt.Sprintf("the name %q, which has a control character", name))
		}
	}
	if len(o.Columns) == 0 {
		j.refuse(relation, "having no columns")
	}
	if o.HasForgotten {
		j.refuse(relation, "its retention has made it forget rows that dynamic tables may have counted")
	}
	if o.Plan != nil {
		j.addView(o)
		return o
	}
	o.stream.columns = each(o.Columns, func(c inspect.Column) value { return typeOf(c.Type, j.numericScale).of(quoteName(c.Name)) })
	j.sources = append(j.sources, o)
	return o
}

func (j *job) addView(o *object) {
	o.Plan.Walk(func(n *plan.Node) {
		if n.Scan != nil && j.relations[n.Scan.Table] != nil {
			j.add(j.relations[n.Scan.Table])
		}
	})
	t := &translator{job: j, relation: o.Relation, stepNames: maps.Clone(j.names)}
	result := t.node(o.Plan)
	var items []string
	for _, column := range o.Columns {
		v, name := result.columns[column.Slot], quoteName(column.Name)
		o.stream.columns, items = append(o.stream.columns, v.of(name)), append(items, aliased(v, name))
	}
	if len(t.steps) > 0 {
		o.query = "WITH\n" + strings.Join(t.steps, ",\n") + "\n"
	}
	o.query += "SELECT " + strings.Join(items, ", ") + " FROM " + result.name
	o.stream.isSerial = result.isSerial
	j.views = append(j.views, o)
}
