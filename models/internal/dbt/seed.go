package dbt

import (
	"strings"

	"github.com/deltaloom/deltaloom/models/internal/build"
	"github.com/deltaloom/deltaloom/models/internal/sqltext"
	"github.com/deltaloom/deltaloom/sqlparse"
)

type seedModel struct {
	*model
	options []sqlparse.Option
	types   []declaredType
}

func linkSeed(m *model) {
	s := &seedModel{model: m, types: declaredTypes(m.config.get("column_types"))}
	s.options = []sqlparse.Option{{Name: "skip_blank_rows", Value: "true"}}
	if m.config.get("quote_columns").Bool(false) {
		s.options = append(s.options, sqlparse.Option{Name: "keep_names", Value: "true"})
	}
	for _, name := range strings.Fields(readerKeys) {
		if value := m.config.get(name); value.IsSet() {
			s.options = append(s.options, sqlparse.Option{Name: name, Value: value.Text()})
		}
	}
	m.node.Run, m.node.Compile = s.run, s.compile
}

func (s *seedModel) run(r *build.Run) error {
	return r.Write("", func(tx *build.Tx) error {
		file, err := s.read(tx)
		if err != nil {
			return err
		}
		return s.withHooks(tx, s.scope(false), func(sqltext.Text) error { return s.load(tx, file) })
	})
}

func (s *seedModel) load(tx *build.Tx, file *seedFile) error {
	if err := tx.Exec("CREATE TEMP TABLE ", stage, " (", file.columns.Definitions(), ")"); err != nil {
		return err
	}
	record, err := file.record()
	if err != nil {
		return err
	}
	defer record.Release()
	if _, err := tx.Engine.Append(tx.Context, stage.String(), record); err != nil {
		return err
	}
	// Writing the same rows again would make every dynamic table over them do work.
	if same, err := s.holdsStage(tx); err != nil || same && !s.hasHooks() {
		tx.Step.Action, tx.Step.Rows = "unchanged", record.NumRows()
		return err
	}
	tx.Step.Action = "loaded"
	return s.replaceTable(tx, sqltext.Concat("TABLE ", stage))
}

func (s *seedModel) holdsStage(tx *build.Tx) (same bool, err error) {
	if kind, err := tx.Kind(s.relation); err != nil || kind != build.Table {
		return false, err
	}
	if same, err := tx.HasColumnsOf(s.relation, "TABLE "+stage.String()); err != nil || !same {
		return false, err
	}
	columns, err := tx.Columns(stage)
	if err != nil {
		return false, err
	}
	// As text, 1.5 differs from 1.50.
	cells := build.List("%s::text", columns.Names())
	have, want := "SELECT "+cells+" FROM "+s.relation.String(), "SELECT "+cells+" FROM "+stage.String()
	err = tx.Scan("SELECT NOT EXISTS ("+have+" EXCEPT ALL "+want+") AND NOT EXISTS ("+want+" EXCEPT ALL "+have+")", &same)
	return same, err
}

func (s *seedModel) compile(l *build.Listing) error {
	file, err := s.read(l.Tx)
	if err != nil {
		return err
	}
	r, err := s.render(s.scope(false))
	if err != nil {
		return err
	}
	l.Print("seed: filled from the file", r.around(sqltext.Concat("CREATE TABLE ", s.relation, " (", file.columns.Definitions(), ")"))...)
	return l.StandIn(s.relation, file.columns)
}
