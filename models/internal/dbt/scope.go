package dbt

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/deltaloom/deltaloom/models/internal/build"
	"github.com/deltaloom/deltaloom/models/internal/conf"
	"github.com/deltaloom/deltaloom/models/internal/jinja"
	"github.com/deltaloom/deltaloom/models/internal/sqltext"
)

// scope is what a template sees in one rendering, and what it turned out to use.
type scope struct {
	project *project
	// this has no name outside a model.
	this        build.Relation
	incremental bool
	// batch is set while a microbatch is rendered.
	batch *batch
	// config, if set, receives the calls of config().
	config *config
	// reading, if set, receives the dependencies. The rendering is then not for use as SQL.
	reading *build.Node

	askedIfIncremental bool
}

func (s *scope) render(t *jinja.Template) (sqltext.Text, error) {
	text, err := t.Render(s.project.macros, s.globals())
	return text.Trim(), err
}

// renderText renders a template from YAML or from config(), with further globals.
func (s *scope) renderText(source string, at sqltext.Place, more map[string]any) (sqltext.Text, error) {
	globals := s.globals()
	maps.Copy(globals, more)
	return jinja.Render(source, at, s.project.macros, globals)
}

// expand renders a value of a YAML file if it is a template.
func (p *project) expand(v conf.Value) conf.Value {
	if !v.IsTemplate() {
		return v
	}
	text, err := (&scope{project: p}).renderText(v.Text(), v.Place, nil)
	p.problems.Add(err)
	return v.With(strings.TrimSpace(text.String()))
}

func (s *scope) hooks(hooks []conf.Value) ([]sqltext.Text, error) {
	var statements []sqltext.Text
	for _, hook := range hooks {
		if hook.IsMap() {
			if !hook.Keys("sql transaction").Get("transaction").Bool(true) {
				return nil, hook.Place.Errorf("a hook always runs inside its model's transaction")
			}
			hook = hook.Need("sql")
		}
		text, err := s.renderText(hook.Text(), sqltext.Place{File: hook.Place.File, Line: hook.Place.Line}, nil)
		if err != nil {
			return nil, err
		}
		if text = text.Trim(); !text.IsEmpty() {
			statements = append(statements, text)
		}
	}
	return statements, nil
}

func (s *scope) globals() map[string]any {
	p := s.project
	globals := map[string]any{
		"ref": jinja.Func(s.ref), "source": jinja.Func(s.source), "config": jinja.Func(s.configure),
		"var": jinja.Func(p.variable), "env_var": jinja.Func(environmentVariable),
		"is_incremental": jinja.Func(func(call jinja.Call) (any, error) {
			s.askedIfIncremental = true
			_, err := call.Strings(0, 0, "is_incremental()")
			return s.incremental, err
		}),
		"should_full_refresh": jinja.Returning(p.options.FullRefresh),
		"flags":               map[string]any{"FULL_REFRESH": p.options.FullRefresh},
		"log":                 jinja.Returning(""),
		"execute":             true,
		"project_name":        p.name,
		"run_started_at":      timeObject(p.options.Now),
		"target":              map[string]any{"name": "default", "type": "deltaloom", "schema": build.DefaultSchema, "database": "deltaloom"},
		"exceptions": &jinja.Object{Attributes: map[string]any{
			"raise_compiler_error": jinja.Func(func(call jinja.Call) (any, error) { return nil, errors.New(fmt.Sprint(call.Args...)) }),
		}},
	}
	if s.this.Name != "" {
		globals["this"] = s.relation(s.this, s.this.String(), "")
		model := map[string]any{"name": s.this.Name, "batch": nil}
		b := s.batch
		if s.config != nil || s.reading != nil {
			// It is not yet known whether the model has batches.
			b = batchSize("day").last(p.options.Now)
		}
		if b != nil {
			model["batch"] = &jinja.Object{Attributes: map[string]any{
				"event_time_start": timeObject(b.start), "event_time_end": timeObject(b.end),
			}}
		}
		globals["model"] = &jinja.Object{Attributes: model}
	}
	return globals
}

func timeObject(t time.Time) *jinja.Object {
	t = t.UTC()
	return &jinja.Object{Text: t.Format("2006-01-02 15:04:05.999999+00:00"), Attributes: map[string]any{
		"year": t.Year(), "month": int(t.Month()), "day": t.Day(), "hour": t.Hour(),
		"date": jinja.Returning(t.Format(time.DateOnly)), "isoformat": jinja.Returning(t.Format("2006-01-02T15:04:05.999999+00:00")),
	}}
}

// relation returns what ref(), source() and this yield. In a batch, it is cut by its event time.
func (s *scope) relation(r build.Relation, whole, eventTime string) *jinja.Object {
	object := &jinja.Object{Text: whole, Attributes: map[string]any{
		"schema": r.Schema, "name": r.Name, "identifier": r.Name, "table": r.Name, "render": jinja.Returning(whole),
	}}
	if s.batch != nil && eventTime != "" {
		object.Text = fmt.Sprintf("(SELECT * FROM %s WHERE %s)", whole, s.batch.condition(eventTime))
	}
	return object
}

func (s *scope) ref(call jinja.Call) (any, error) {
	args, err := call.Strings(1, 2, "ref('model')")
	if err != nil {
		return nil, err
	}
	if len(args) == 2 && args[0] != s.project.name {
		return nil, fmt.Errorf("%q is another project, and packages are not supported", args[0])
	}
	name := args[len(args)-1]
	if m := s.project.model(name); m != nil {
		return s.refTo(m)
	}
	return nil, fmt.Errorf("no model or seed is named %q%s", name, sqltext.Suggestion(name, s.project.modelNames()))
}

var errDisabled = errors.New("is disabled")

func (s *scope) refTo(m *model) (any, error) {
	whole := m.relation.String()
	switch {
	case s.config != nil && s.reading == nil:
	case !m.enabled:
		return nil, fmt.Errorf("the model %s %w", m.node.Name, errDisabled)
	case s.reading != nil:
		s.reading.Need(m.node)
	case m.materialized == ephemeral:
		query, err := m.inlined()
		if err != nil {
			return nil, err
		}
		whole = "(\n" + query + "\n)"
	}
	return s.relation(m.relation, whole, m.config.get("event_time").Text()), nil
}

func (s *scope) source(call jinja.Call) (any, error) {
	args, err := call.Strings(2, 2, "source('source', 'table')")
	if err != nil {
		return nil, err
	}
	if found := s.project.source(args[0], args[1]); found != nil {
		return s.sourceOf(found), nil
	}
	return nil, sqltext.Unknown("source", args[0]+"."+args[1], s.project.sourceNames())
}

func (s *scope) sourceOf(found *source) any {
	if s.reading != nil {
		s.reading.Need(found.node)
	}
	return s.relation(found.relation, found.relation.String(), found.config.get("event_time").Text())
}

func (s *scope) configure(call jinja.Call) (any, error) {
	settings := call.Named
	if len(call.Args) > 0 {
		var isDict bool
		if settings, isDict = call.Args[0].(map[string]any); !isDict || len(call.Args) > 1 || len(call.Named) > 0 {
			return nil, errors.New("wrong arguments; write config(key = value)")
		}
	}
	if s.config == nil {
		return "", nil
	}
	for _, key := range slices.Sorted(maps.Keys(settings)) {
		at := call.PlaceOf(key)
		s.project.set(*s.config, conf.Entry{Key: key, At: at, Value: s.project.problems.Of(settings[key], key, at)})
	}
	return "", nil
}

func (p *project) variable(call jinja.Call) (any, error) {
	if fallback, ok := call.Named["default"]; ok {
		call.Args = append(call.Args, fallback)
	}
	if len(call.Args) < 1 || len(call.Args) > 2 {
		return nil, errors.New("wrong arguments; write var('name') or var('name', default)")
	}
	name, vars := fmt.Sprint(call.Args[0]), p.file.Get("vars")
	if value, ok := p.options.Vars[name]; ok {
		return value, nil
	}
	known := slices.Collect(maps.Keys(p.options.Vars))
	for _, level := range []conf.Value{vars.Get(p.name), vars} {
		if !level.IsMap() {
			continue
		}
		for _, entry := range level.Entries() {
			if known = append(known, entry.Key); entry.Key == name {
				return entry.Value.Data(), nil
			}
		}
	}
	if len(call.Args) == 2 {
		return call.Args[1], nil
	}
	return nil, fmt.Errorf("the var %q has no value%s", name, sqltext.Suggestion(name, known))
}

func environmentVariable(call jinja.Call) (any, error) {
	if len(call.Args) < 1 || len(call.Args) > 2 || len(call.Named) > 0 {
		return nil, errors.New("wrong arguments; write env_var('NAME') or env_var('NAME', 'default')")
	}
	if value, ok := os.LookupEnv(fmt.Sprint(call.Args[0])); ok {
		return value, nil
	}
	if len(call.Args) == 2 {
		return call.Args[1], nil
	}
	return nil, fmt.Errorf("the environment variable %s is not set", call.Args[0])
}
