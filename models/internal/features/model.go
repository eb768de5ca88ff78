package features

import (
	"errors"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/models/internal/build"
	"github.com/deltaloom/deltaloom/models/internal/jinja"
	"github.com/deltaloom/deltaloom/models/internal/sqltext"
)

// A sql_template model is always rendered as for its first run, without a
// baseline. That query says what the table is, and the engine maintains it, so
// the branch that adds a delta to the previous result is never needed.

var derefKeywords = []string{"pre_existing", "dependency", "checkpoint_name", "baseline_name", "prereqs"}

// link checks the source's ids, and finds what a model reads.
func (s *source) link() {
	seen := map[*entity]bool{}
	for _, id := range s.ids {
		id.Keys("select type entity to_default_stitcher").Need("select")
		e := s.project.entity(id.Get("entity"))
		if e != nil && seen[e] {
			id.Failf("%s has two ids for %s, and ids are not stitched; select one, as with coalesce", s.node.Name, e.name)
		}
		if seen[e] = true; e != nil {
			e.addID(s, id)
		}
	}
	if s.isModel() {
		_, err := s.render(func(input *source) (string, error) {
			s.node.Need(input.node)
			return input.relation.String(), nil
		})
		s.project.problems.Add(err)
	}
}

// query returns a model's SQL.
func (s *source) query(d describer) (sqltext.Text, error) {
	return s.render(func(input *source) (string, error) {
		rows, err := input.rows(d)
		return "(" + rows.String() + ")", err
	})
}

func (s *source) render(spell func(*source) (string, error)) (sqltext.Text, error) {
	deref := func(call jinja.Call) (any, error) {
		for name := range call.Named {
			if !slices.Contains(derefKeywords, name) {
				return nil, sqltext.Unknown("argument", name, derefKeywords)
			}
		}
		if call.Named["pre_existing"] == true {
			return material("", false), nil
		}
		path, err := jinja.Call{Args: call.Args}.Strings(1, 1, `this.DeRef("inputs/name")`)
		if err != nil {
			return nil, err
		}
		input, err := s.project.source(strings.TrimSuffix(path[0], "/incr_delta_tbl"))
		if err != nil {
			return nil, err
		}
		// Since no baseline, the delta is every row.
		text, err := spell(input)
		return material(text, allEnabled(call.Named["prereqs"])), err
	}
	this := &jinja.Object{
		Unprintable: errors.New("a model cannot read itself"),
		Attributes:  map[string]any{"DeRef": jinja.Func(deref)},
	}
	text, err := jinja.Render(s.sql.Text(), s.sql.Place, s.project.macros, map[string]any{"this": this, "end_time_sql": endTime})
	if text = text.Trim(); err == nil && text.IsEmpty() {
		err = s.sql.Place.Errorf("the model has no query")
	}
	return text, err
}

// material is what DeRef returns. A disabled one prints all the same, unless it is the baseline.
func material(text string, enabled bool) *jinja.Object {
	m := &jinja.Object{Text: text, Attributes: map[string]any{
		"IsEnabled": jinja.Returning(enabled),
		"enabled":   enabled,
		"Except":    jinja.Func(func(jinja.Call) (any, error) { return material(text, !enabled), nil }),
	}}
	if text == "" {
		m.Unprintable = errors.New("a model has no previous result to read; use it only where IsEnabled() is true")
	}
	return m
}

func allEnabled(prerequisites any) bool {
	list, _ := prerequisites.([]any)
	return !slices.ContainsFunc(list, func(item any) bool {
		m, ok := item.(*jinja.Object)
		return ok && m.Attributes["enabled"] == false
	})
}

func (s *source) runModel(r *build.Run) error {
	step := r.Write
	if s.ephemeral {
		step = func(_ string, work func(*build.Tx) error) error { return r.Check(work) }
	}
	return step("", func(tx *build.Tx) error {
		query, err := s.query(tx)
		if err != nil {
			return err
		}
		columns, err := tx.Describe(query)
		if err != nil {
			return err
		}
		if _, missing := columns.Find(s.occurredAt.Text()); missing != nil && s.occurredAt.IsSet() {
			tx.Warnf("%s: occurred_at_col has no effect: %v", s.occurredAt.Place, missing)
		}
		if s.ephemeral {
			return nil
		}
		return maintain(tx, s.relation, query, nil, r.Options)
	})
}

func (s *source) compileModel(l *build.Listing) error {
	query, err := s.query(l)
	if err != nil {
		return err
	}
	if !s.ephemeral {
		return list(l, s.relation, query)
	}
	l.Print("ephemeral: a subquery of what reads it", query)
	_, err = l.Describe(query)
	return err
}
