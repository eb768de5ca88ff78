package dbt

import (
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/models/internal/build"
	"github.com/deltaloom/deltaloom/models/internal/jinja"
	"github.com/deltaloom/deltaloom/models/internal/sqltext"
)

// The materializations.
const (
	view         = "view"
	table        = "table"
	ephemeral    = "ephemeral"
	incremental  = "incremental"
	dynamicTable = "dynamic_table"
	seeded       = "seed"
)

// model is a SQL model, or a seed if it has no template.
type model struct {
	project  *project
	node     *build.Node
	template *jinja.Template
	// inherited is the config from YAML, and config adds the template's to it.
	inherited, config config
	described         bool

	enabled      bool
	relation     build.Relation
	materialized string
	// inline is the SQL of an ephemeral model, once it has been rendered.
	inline string
}

// name sets the relation as dbt would: a custom schema is appended to the default, unless a macro decides.
func (m *model) name() {
	custom := m.config.get("schema")
	schema := build.DefaultSchema
	if custom.IsSet() {
		schema += "_" + custom.Text()
	}
	if m.project.macros["generate_schema_name"] != nil {
		node := map[string]any{"name": m.node.Name, "resource_type": "model", "path": m.node.Place.File}
		if m.template == nil {
			node["resource_type"] = seeded
		}
		text, err := (&scope{project: m.project}).renderText("{{ generate_schema_name(custom, node) }}", m.node.Place,
			map[string]any{"custom": custom.Data(), "node": node})
		m.project.problems.Add(err)
		schema = strings.TrimSpace(text.String())
	}
	m.relation = build.Relation{Schema: build.Fold(schema), Name: build.Fold(m.node.Name)}
	if alias := m.config.get("alias"); alias.IsSet() {
		m.relation.Name = build.Fold(alias.Text())
	}
}

// configure runs the template for its calls of config().
func (m *model) configure() {
	own := m.inherited.clone()
	var err error
	if m.materialized = seeded; m.template != nil {
		_, err = (&scope{project: m.project, this: m.relation, config: &own}).render(m.template)
		m.materialized = own.get("materialized").Choice(view, table, ephemeral, incremental, dynamicTable, "materialized_view")
	}
	if m.materialized == "materialized_view" {
		m.materialized = dynamicTable
	}
	m.config, m.node.Tags = own, own.tags()
	if m.enabled = own.get("enabled").Bool(true); m.enabled {
		m.project.problems.Add(err)
		m.name()
	}
}

// link finds the dependencies in both modes, and chooses how the model is built.
func (m *model) link() {
	s := &scope{project: m.project, this: m.relation, reading: m.node}
	for _, s.incremental = range []bool{false, m.materialized == incremental} {
		_, err := m.render(s)
		m.project.problems.Add(err)
	}
	if contract := m.config.get("contract"); contract.Keys("enforced alias_types").Get("enforced").Bool(false) {
		m.warnf("its contract is not enforced")
	}
	m.config.get("full_refresh").Bool(false)
	m.config.get("event_time").Text()
	switch m.materialized {
	case seeded:
		linkSeed(m)
	case table:
		m.node.Run, m.node.Compile = m.runTable, m.compileTable
		m.indexes()
	case incremental:
		linkIncremental(m, s.askedIfIncremental)
	case ephemeral:
		m.node.Run, m.node.Compile = m.checkEphemeral, m.compileEphemeral
		if m.hasHooks() {
			m.warnf("an ephemeral model's hooks do not run")
		}
	default:
		linkDerived(m)
	}
	m.warnOfIdleSettings()
}

// settingsFor lists the settings that only some materializations use.
var settingsFor = []struct{ keys, materializations string }{
	{"unique_key incremental_strategy incremental_predicates merge_update_columns merge_exclude_columns " +
		"on_schema_change partition_by batch_size lookback begin", incremental},
	{"cluster_by", "table incremental"},
	{"indexes", "table incremental dynamic_table"},
	{"target_lag refresh_mode auto_refresh_enable computing_resource", dynamicTable},
}

// warnOfIdleSettings leaves a folder's settings alone, as those need not suit all its models.
func (m *model) warnOfIdleSettings() {
	var idle []string
	for _, group := range settingsFor {
		for _, key := range strings.Fields(group.keys) {
			if value := m.config.get(key); value.IsSet() && value.Place.File != ProjectFile && !slices.Contains(strings.Fields(group.materializations), m.materialized) {
				idle = append(idle, key)
			}
		}
	}
	if idle != nil {
		m.warnf("it is materialized as %s, which does not use %s", m.materialized, strings.Join(idle, ", "))
	}
}

func (m *model) warnf(format string, args ...any) {
	m.node.Warnings = append(m.node.Warnings, m.node.Place.Errorf(format, args...).Error())
}

// rendered is a model's SQL for one mode.
type rendered struct {
	query         sqltext.Text
	before, after []sqltext.Text
}

func (m *model) scope(incremental bool) *scope {
	return &scope{project: m.project, this: m.relation, incremental: incremental}
}

func (m *model) render(s *scope) (r rendered, err error) {
	if m.template != nil {
		if r.query, err = s.render(m.template); err != nil {
			return r, err
		}
		if r.query.IsEmpty() {
			return r, m.node.Place.Errorf("the model has no query")
		}
		if s.reading == nil {
			if err := r.query.CheckQuery(); err != nil {
				return r, err
			}
		}
	}
	if r.before, err = s.hooks(m.config.all("pre_hook")); err != nil {
		return r, err
	}
	r.after, err = s.hooks(m.config.all("post_hook"))
	return r, err
}

func (m *model) hasHooks() bool {
	return len(m.config.all("pre_hook"))+len(m.config.all("post_hook")) > 0
}

// withHooks renders the model and runs write between its hooks.
func (m *model) withHooks(tx *build.Tx, s *scope, write func(query sqltext.Text) error) error {
	r, err := m.render(s)
	if err != nil {
		return err
	}
	return r.run(tx, write)
}

func (r rendered) run(tx *build.Tx, write func(query sqltext.Text) error) error {
	if err := tx.ExecAll(r.before); err != nil {
		return err
	}
	if err := write(r.query); err != nil {
		return err
	}
	return tx.ExecAll(r.after)
}

// around returns statements between the hooks.
func (r rendered) around(statements ...sqltext.Text) []sqltext.Text {
	return append(append(append([]sqltext.Text{}, r.before...), statements...), r.after...)
}

// refreshesFully applies the model's full_refresh, which overrides the option.
func (m *model) refreshesFully() bool {
	return m.config.get("full_refresh").Bool(m.project.options.FullRefresh)
}

// rebases reports whether the run is to validate the model, which full_refresh: false forbids.
func (m *model) rebases(tx *build.Tx) bool {
	allowed := m.config.get("full_refresh").Bool(true)
	if m.project.options.Rebase && !allowed {
		tx.Warnf("it is not rebased, because its full_refresh is false")
	}
	return m.project.options.Rebase && allowed
}
