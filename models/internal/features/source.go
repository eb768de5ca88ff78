package features

import (
	"fmt"
	"slices"

	"github.com/deltaloom/deltaloom/models/internal/build"
	"github.com/deltaloom/deltaloom/models/internal/conf"
	"github.com/deltaloom/deltaloom/models/internal/sqltext"
)

// source is what a var can read: an input, or a SQL model.
type source struct {
	project  *project
	node     *build.Node
	name     string
	relation build.Relation
	// sql is absent for an input.
	sql        conf.Value
	ephemeral  bool
	where      conf.Value
	occurredAt conf.Value
	appendOnly bool
	ids        []conf.Value
	// vars are its input_vars.
	vars []*variable
}

func (s *source) isModel() bool { return s.sql.IsSet() }

func (p *project) addSource(folder string, item, spec conf.Value) *source {
	// Each setting can stand in the item or in its spec.
	get := func(key string) conf.Value { return spec.Get(key).Or(item.Get(key)) }
	s := &source{project: p, name: identifier(item), occurredAt: get("occurred_at_col"), where: get("where"), ids: get("ids").Items()}
	s.node = &build.Node{Name: folder + "/" + s.name, Place: item.Place}
	contract := get("contract").Keys("is_append_only is_event_stream is_optional with_entity_ids with_columns")
	s.appendOnly = contract.Get("is_append_only").Bool(false)
	if contract.Get("is_event_stream").Bool(false) && !s.occurredAt.IsSet() {
		contract.Failf("an event stream needs occurred_at_col")
	}
	if slices.ContainsFunc(p.sources, func(other *source) bool { return other.node.Name == s.node.Name }) {
		item.Failf("%s is defined twice", s.node.Name)
	}
	p.sources = append(p.sources, s)
	return s
}

func (p *project) addInput(item conf.Value) {
	const tableKeys = "table view occurred_at_col ids where "
	defaults := item.Keys(tableKeys + "name description contract app_defaults").Get("app_defaults").Keys(tableKeys)
	s := p.addSource("inputs", item, defaults)
	table := defaults.Get("table", "view").Or(item.Get("table", "view"))
	if !table.IsSet() {
		item.Failf("table is missing")
		return
	}
	var err error
	s.relation, err = build.ParseRelation(table.Text())
	table.Fail(err)
	s.node.Run, s.node.Compile = s.runInput, s.compileInput
}

func (p *project) addModel(item conf.Value) {
	if kind := item.Keys("name description model_type model_spec").Need("model_type"); kind.Text() != "sql_template" {
		kind.Failf("the model_type %q is not supported; only sql_template is", kind.Text())
		return
	}
	spec := item.Need("model_spec").Keys("single_sql materialization occurred_at_col ids contract")
	s := p.addSource("models", item, spec)
	s.sql, s.relation = spec.Need("single_sql"), build.Relation{Schema: build.DefaultSchema, Name: build.Fold(s.name)}
	materialization := spec.Get("materialization").Keys("output_type run_type")
	materialization.Get("run_type").Choice("discrete", "incremental")
	// A view over now() would run ahead of the checkpoint, so it is stored as a table is.
	s.ephemeral = materialization.Get("output_type").Choice("table", "view", "ephemeral") == "ephemeral"
	s.node.Run, s.node.Compile = s.runModel, s.compileModel
}

// source finds an input or a model by its path, such as inputs/orders.
func (p *project) source(path string) (*source, error) {
	var known []string
	for _, s := range p.sources {
		if known = append(known, s.node.Name); s.node.Name == path {
			return s, nil
		}
	}
	return nil, sqltext.Unknown("input or model", path, known)
}

// whole returns SQL for all of the source's rows, to follow FROM.
func (s *source) whole(d describer) (sqltext.Text, error) {
	if !s.ephemeral {
		return sqltext.At(s.node.Place, s.relation.String()), nil
	}
	query, err := s.query(d)
	return sqltext.Concat("(\n", query, "\n)"), err
}

// describer returns a query's columns, or none if they cannot be known.
type describer interface {
	Describe(query any) (build.Columns, error)
}

// rows returns a query for the rows that count at the end time.
func (s *source) rows(d describer) (sqltext.Text, error) {
	whole, err := s.whole(d)
	if err != nil {
		return whole, err
	}
	var conditions []sqltext.Text
	if s.where.IsSet() {
		conditions = append(conditions, sqltext.Concat("(", s.where.SQL(), ")"))
	}
	isTimed, err := s.isTimed(d, whole)
	if isTimed {
		cut := "%s <= " + endTime
		if s.project.file.Get("include_untimed").Bool(true) {
			// With OR, the engine could not tell that the clock passes rows in order.
			cut = "coalesce(%s, '0001-01-01') <= " + endTime
		}
		conditions = append(conditions, sqltext.At(s.occurredAt.Place, fmt.Sprintf(cut, s.occurredAt.Text())))
	}
	if conditions == nil {
		return sqltext.Concat("SELECT * FROM ", whole), err
	}
	return sqltext.Concat("SELECT * FROM ", whole, " WHERE ", sqltext.Join(conditions, " AND ")), err
}

// isTimed reports whether there is an occurred_at_col. A model may name that of its input without passing it on.
func (s *source) isTimed(d describer, whole sqltext.Text) (bool, error) {
	if !s.occurredAt.IsSet() || !s.isModel() {
		return s.occurredAt.IsSet(), nil
	}
	columns, err := d.Describe(sqltext.Concat("SELECT * FROM ", whole))
	_, missing := columns.Find(s.occurredAt.Text())
	return columns == nil || missing == nil, err
}

func (s *source) enforcement() sqltext.Text {
	return sqltext.Concat("ALTER TABLE ", s.relation, " SET (append_only = true)")
}

// runInput checks that the table is as described, and makes it keep its contract.
func (s *source) runInput(r *build.Run) error {
	return r.Write("", func(tx *build.Tx) error {
		rows, err := s.rows(tx)
		if err == nil {
			_, err = tx.Describe(rows)
		}
		if err != nil || !s.appendOnly {
			return err
		}
		if kind, err := tx.Kind(s.relation); err != nil || kind != build.Table {
			tx.Warnf("is_append_only cannot be enforced on a %s; the features are exact all the same", kind)
			return err
		}
		if enforced, err := tx.IsAppendOnly(s.relation); err != nil || enforced {
			return err
		}
		tx.Step.Action = build.Enforced
		return tx.Detached(s.relation, func() error { return tx.Exec(s.enforcement()) })
	})
}

func (s *source) compileInput(l *build.Listing) error {
	if s.appendOnly {
		l.Print("append-only", s.enforcement())
	}
	rows, err := s.rows(l)
	if err == nil {
		l.Print("the rows that count", rows)
		_, err = l.Describe(rows)
	}
	return err
}
