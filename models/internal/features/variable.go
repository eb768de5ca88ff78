package features

import (
	"errors"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/models/internal/build"
	"github.com/deltaloom/deltaloom/models/internal/conf"
	"github.com/deltaloom/deltaloom/models/internal/jinja"
	"github.com/deltaloom/deltaloom/models/internal/sqltext"
	"github.com/deltaloom/deltaloom/sqlparse"
)

const varKeys = "name description select from where window default default_value dependencies is_feature "

// variable is an entity_var, or an input_var if it has no entity.
type variable struct {
	spec conf.Value
	// name is folded as SQL would.
	name   string
	entity *entity
	// from is nil for a var that is derived from others.
	from *source

	value, where sqltext.Text
	fallback     sqltext.Text
	window       *window
	// needs are the entity_vars that it reads, and inputVars the input_vars.
	needs, inputVars []*variable
	// level is 1 more than the highest among its needs, or 0 until that is known.
	level  int
	isRead bool
}

func (v *variable) column() string { return sqlparse.QuoteIdent(v.name) }

func named(vars []*variable, name string) *variable {
	if at := slices.IndexFunc(vars, func(v *variable) bool { return v.name == build.Fold(name) }); at >= 0 {
		return vars[at]
	}
	return nil
}

func names(vars []*variable) []string {
	var all []string
	for _, v := range vars {
		all = append(all, v.name)
	}
	return all
}

func (p *project) readVars() {
	for _, group := range p.groups {
		for _, item := range group[0].Items() {
			for _, entry := range item.Keys("entity_var input_var").Entries() {
				if entry.Key == "entity_var" || entry.Key == "input_var" {
					p.addVar(entry, group[1])
				}
			}
		}
	}
}

func (p *project) addVar(entry conf.Entry, entityKey conf.Value) {
	spec := entry.Value
	v := &variable{spec: spec, name: build.Fold(identifier(spec))}
	spec.Need("select")
	if from := spec.Get("from"); from.IsSet() {
		var err error
		if v.from, err = p.source(from.Text()); err != nil {
			from.Fail(err)
			return
		}
	}
	var siblings *[]*variable
	if entry.Key == "input_var" {
		if spec.Keys(varKeys).Need("from"); v.from == nil {
			return
		}
		siblings = &v.from.vars
	} else {
		if v.entity = p.entity(spec.Keys(varKeys + "merge entity_key").Get("entity_key").Or(entityKey)); v.entity == nil {
			return
		}
		siblings = &v.entity.vars
	}
	if named(*siblings, v.name) != nil {
		spec.Failf("the %s %s is defined twice", entry.Key, v.name)
	}
	*siblings = append(*siblings, v)
}

// link renders the var's SQL and finds the vars that it reads.
func (v *variable) link(p *project) {
	render := func(value conf.Value) sqltext.Text {
		text := p.render(value, v.globals())
		if !text.IsEmpty() {
			v.findColumns(p, text)
		}
		return text
	}
	v.value, v.where = render(v.spec.Get("select")), render(v.spec.Get("where"))
	v.fallback = p.render(v.spec.Get("default_value", "default"), map[string]any{})
	v.spec.Get("is_feature").Bool(true)
	if spec := v.spec.Get("window"); spec.IsSet() {
		v.window = readWindow(spec, render)
		if v.entity != nil && v.from != nil && v.window.partition != nil {
			spec.Failf("an entity_var is partitioned by its entity; use an input_var for another partition_by")
		}
	}
	if v.from == nil && !v.where.IsEmpty() {
		v.spec.Get("where").Failf("where needs from")
	}
	if merge := v.spec.Get("merge"); merge.IsSet() {
		// It is not needed, but a misspelt name in it is still a mistake.
		unused := &variable{entity: v.entity, from: v.from}
		globals := unused.globals()
		globals["rowset"] = unused.entityObject()
		p.render(merge, globals)
	}
}

func (v *variable) globals() map[string]any {
	globals := map[string]any{}
	if v.entity != nil {
		globals[v.entity.name] = v.entityObject()
	}
	if v.from != nil {
		globals[v.from.name] = withVar(func(name string) (any, error) { return alias(v.from) + "." + name, nil })
	}
	return globals
}

// withVar returns an object on which both x.name and x.Var("name") look up a name.
func withVar(lookUp func(name string) (any, error)) *jinja.Object {
	return &jinja.Object{
		Other:       lookUp,
		Unprintable: errors.New("name a column or a var after it, as in {{ name.column }}"),
		Attributes: map[string]any{"Var": jinja.Func(func(call jinja.Call) (any, error) {
			args, err := call.Strings(1, 1, `Var("name")`)
			if err != nil {
				return nil, err
			}
			return lookUp(args[0])
		})},
	}
}

func (v *variable) entityObject() *jinja.Object {
	return withVar(func(name string) (any, error) {
		other := named(v.entity.vars, name)
		if other == nil {
			return nil, sqltext.Unknown("var", name, names(v.entity.vars))
		}
		need(&v.needs, other)
		if v.from != nil {
			return other.joinedColumn(), nil
		}
		return known + "." + other.column(), nil
	})
}

// joinedColumn is the var's name beside an input's columns.
func (v *variable) joinedColumn() string { return sqlparse.QuoteIdent("_" + v.name) }

func need(list *[]*variable, v *variable) {
	if v.isRead = true; !slices.Contains(*list, v) {
		*list = append(*list, v)
	}
}

// findColumns checks the syntax of an expression, or of an item of ORDER BY, and notes the vars that it names as columns.
func (v *variable) findColumns(p *project, text sqltext.Text) {
	probe := sqltext.Concat("SELECT ORDER BY ", text)
	statements, err := sqlparse.Parse(probe.String())
	if err != nil {
		p.problems.Add(probe.Locate(err))
		return
	}
	for _, item := range statements[0].(*sqlparse.Query).OrderBy {
		sqlparse.Walk(item.Expr, func(e sqlparse.Expr) bool {
			switch column, ok := e.(*sqlparse.ColumnRef); {
			case !ok:
			case v.from != nil:
				if other := named(v.from.vars, column.Name); other != nil && other != v {
					need(&v.inputVars, other)
				}
			case !isUnit(column.Name):
				if other := named(v.entity.vars, column.Name); other != nil {
					need(&v.needs, other)
				}
			}
			return true
		})
	}
}

// isUnit reports whether a bare word may be the unit of a date function rather than a var.
func isUnit(word string) bool {
	return slices.Contains(strings.Fields("second minute hour day date week month quarter year"), word)
}

// setLevel sets the level of v and of all that it reads through next. Path holds the vars that wait for it.
func (v *variable) setLevel(next func(*variable) []*variable, path []*variable) error {
	if at := slices.Index(path, v); at >= 0 {
		return v.spec.Place.Errorf("vars depend on each other in a cycle: %s", strings.Join(names(append(path[at:], v)), " -> "))
	}
	if v.level > 0 {
		return nil
	}
	level := 1
	// After a cycle too, so that it is reported once.
	defer func() { v.level = level }()
	for _, other := range next(v) {
		if err := other.setLevel(next, append(path, v)); err != nil {
			return err
		}
		level = max(level, other.level+1)
	}
	return nil
}

// orFallback gives an expression the var's default.
func (v *variable) orFallback(value any) sqltext.Text {
	if v.fallback.IsEmpty() {
		return sqltext.Concat(value)
	}
	return sqltext.Concat(sqltext.At(v.spec.Place, "coalesce("), value, ", ", v.fallback, ")")
}
