package dbt

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/models/internal/build"
	"github.com/deltaloom/deltaloom/models/internal/conf"
	"github.com/deltaloom/deltaloom/models/internal/sqltext"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// genericTests holds the arguments of each built-in test, and its query for the offending rows.
var genericTests = map[string]struct{ arguments, query string }{
	"not_null": {"column_name", "SELECT * FROM {{ model }} WHERE ({{ column_name }}) IS NULL"},
	"unique": {"column_name", "SELECT {{ column_name }}, count(*) FROM {{ model }} " +
		"WHERE ({{ column_name }}) IS NOT NULL GROUP BY 1 HAVING count(*) > 1 ORDER BY 1"},
	"accepted_values": {"column_name values", "SELECT {{ column_name }}, count(*) FROM {{ model }} " +
		"WHERE ({{ column_name }}) NOT IN ({{ values }}) GROUP BY 1 ORDER BY 1"},
	"relationships": {"column_name to field", "SELECT * FROM (SELECT {{ column_name }} AS orphan FROM {{ model }}) " +
		"WHERE orphan IS NOT NULL AND NOT EXISTS (SELECT FROM {{ to }} WHERE {{ field }} = orphan) ORDER BY 1"},
}

// test is a query for rows that should not exist.
type test struct {
	project *project
	node    *build.Node
	config  config
	query   func(*scope) (sqltext.Text, error)
}

func (p *project) addTest(name string, at sqltext.Place, steps []string) *test {
	t := &test{project: p, node: &build.Node{Name: name, Place: at}}
	t.config = p.folderConfig(p.file.Get("data_tests", "tests"), testKeys, steps)
	p.tests = append(p.tests, t)
	return t
}

func (p *project) addSingularTest(file projectFile) {
	template := p.parse(file.path)
	p.addTest(file.name(), sqltext.Place{File: file.path}, file.steps).query = func(s *scope) (sqltext.Text, error) { return s.render(template) }
}

// addTests adds the tests of a model, a seed or a source, and those of its columns.
func (p *project) addTests(item conf.Value, subject *build.Node, relation func(*scope) (any, error)) {
	add := func(owner conf.Value, column string) {
		for _, spec := range slices.Concat(owner.Get("tests").Items(), owner.Get("data_tests").Items()) {
			p.addGenericTest(spec, column, subject, relation)
		}
	}
	add(item, "")
	for _, column := range item.Get("columns").Items() {
		name := column.Keys(testedKeys + "data_type quote constraints policy_tags granularity").Need("name").Text()
		if column.Get("quote").Bool(false) {
			name = sqlparse.QuoteIdent(name)
		}
		add(column, name)
	}
}

func (p *project) addGenericTest(spec conf.Value, column string, subject *build.Node, relation func(*scope) (any, error)) {
	kind, settings := testKind(spec)
	t := p.addTest("", spec.Place, strings.Split(spec.Place.File, "/")[1:])
	arguments := map[string]conf.Value{}
	if column != "" {
		arguments["column_name"] = spec.With(column)
	}
	for _, entry := range slices.Concat(settings.Entries(), settings.Get("arguments").Entries()) {
		switch {
		case entry.Key == "config":
			p.apply(t.config, entry.Value.Entries()...)
		case slices.Contains(t.config.known, entry.Key):
			p.apply(t.config, entry)
		case !slices.Contains([]string{"name", "test_name", "description", "arguments"}, entry.Key):
			arguments[entry.Key] = entry.Value
		}
	}
	t.node.Subject, t.node.Name = subject, settings.Get("name").Text()
	if t.node.Name == "" {
		t.node.Name = strings.TrimSuffix(kind+"_"+strings.TrimPrefix(subject.Name, "source:")+"_"+arguments["column_name"].Text(), "_")
	}
	source := p.testSource(spec, kind, arguments)
	t.query = func(s *scope) (sqltext.Text, error) { return t.render(s, source, relation, arguments) }
}

// testKind reads the three ways to write a test: its name, {name: settings}, or settings with a test_name.
func testKind(spec conf.Value) (kind string, settings conf.Value) {
	switch {
	case !spec.IsMap():
		return spec.Text(), conf.Value{}
	case len(spec.Entries()) == 1 && !spec.Get("test_name").IsSet():
		return spec.Entries()[0].Key, spec.Entries()[0].Value
	}
	return spec.Need("test_name").Text(), spec
}

// testSource returns the template of a test, and checks the arguments of a built-in one.
func (p *project) testSource(spec conf.Value, kind string, arguments map[string]conf.Value) string {
	if p.macros["test_"+kind] != nil {
		call := "{{ test_" + kind + "(model=model"
		for _, name := range slices.Sorted(maps.Keys(arguments)) {
			call += ", " + name + "=" + name
		}
		return call + ") }}"
	}
	generic, ok := genericTests[kind]
	if !ok {
		spec.Fail(sqltext.Unknown("test", kind, slices.Collect(maps.Keys(genericTests))))
		return ""
	}
	if values := arguments["values"]; kind == "accepted_values" && values.IsSet() {
		texts := values.Texts()
		for i, text := range texts {
			if arguments["quote"].Bool(true) {
				texts[i] = sqlparse.QuoteString(text)
			}
		}
		arguments["values"] = values.With(strings.Join(texts, ", "))
		delete(arguments, "quote")
	}
	needed := strings.Fields(generic.arguments)
	for _, name := range slices.Sorted(maps.Keys(arguments)) {
		if !slices.Contains(needed, name) {
			arguments[name].Fail(sqltext.Unknown("key", name, slices.Concat(needed, strings.Fields(testKeys))))
		}
	}
	for _, name := range needed {
		if !arguments[name].IsSet() {
			spec.Failf("the test %s needs %s", kind, name)
		}
	}
	return generic.query
}

// bareCall matches an argument that dbt reads as a template without its braces.
var bareCall = regexp.MustCompile(`^\s*(ref|source|var|env_var)\s*\(.*\)\s*$`)

func (t *test) render(s *scope, source string, relation func(*scope) (any, error), arguments map[string]conf.Value) (sqltext.Text, error) {
	model, err := relation(s)
	if err != nil {
		return sqltext.Text{}, err
	}
	if where := t.config.get("where"); where.IsSet() {
		condition, err := s.renderText(where.Text(), where.Place, nil)
		if err != nil {
			return condition, err
		}
		model = fmt.Sprintf("(SELECT * FROM %s WHERE %s)", model, condition.Trim())
	}
	globals := map[string]any{"model": model}
	for name, value := range arguments {
		if text, _ := value.Data().(string); bareCall.MatchString(text) {
			value = value.With("{{ " + text + " }}")
		}
		if globals[name] = value.Data(); value.IsTemplate() {
			text, err := s.renderText(value.Text(), value.Place, nil)
			if err != nil {
				return text, err
			}
			globals[name] = text.String()
		}
	}
	text, err := s.renderText(source, t.node.Place, globals)
	return text.Trim(), err
}

// link finds the test's dependencies, and reports whether it is to run.
func (t *test) link() bool {
	_, err := t.query(&scope{project: t.project, reading: t.node, config: &t.config})
	if errors.Is(err, errDisabled) || !t.config.get("enabled").Bool(true) {
		return false
	}
	t.project.problems.Add(err)
	t.config.get("severity").Choice("error", "warn")
	if t.node.Tags, t.node.Run = t.config.tags(), t.run; t.node.Subject == nil && t.node.Needs != nil {
		t.node.Subject = t.node.Needs[0]
	}
	return true
}

func (t *test) run(r *build.Run) error {
	return r.Check(func(tx *build.Tx) error {
		query, err := t.query(&scope{project: t.project})
		if err != nil {
			return err
		}
		var sample string
		err = tx.Each(func(rows *engine.Rows) error {
			if tx.Step.Rows++; sample == "" {
				sample = ", such as " + build.ShowRow(rows, 0)
			}
			return nil
		}, query)
		if err != nil {
			return err
		}
		return t.judge(tx, fmt.Sprintf("the test found %s%s", build.Rows(tx.Step.Rows), sample))
	})
}

func (t *test) judge(tx *build.Tx, finding string) error {
	condition := func(key string) sqltext.Text {
		if limit := t.config.get(key); limit.IsSet() {
			return sqltext.Concat(tx.Step.Rows, " ", limit.SQL())
		}
		return sqltext.Concat(tx.Step.Rows != 0)
	}
	var fails, warns bool
	if err := tx.Scan(sqltext.Concat("SELECT ", condition("error_if"), ", ", condition("warn_if")), &fails, &warns); err != nil {
		return err
	}
	switch tx.Step.Action = "passed"; {
	case fails && t.config.get("severity").Choice("error", "warn") == "error":
		return errors.New(finding)
	case warns:
		tx.Step.Action = "warned"
		tx.Warnf("%s", finding)
	}
	return nil
}
