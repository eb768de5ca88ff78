package refresh

import (
	"context"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/settings"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/operators"
)

// NewContext returns what a plan needs to run against a snapshot as it is. It gives env the context.
func (r *Runtime) NewContext(ctx context.Context, s catalog.Snapshot, values *settings.Settings, env *expr.Env) *operators.Context {
	env.Context = ctx
	c := &operators.Context{
		Context: ctx, Store: r.Store, Env: env, WorkMem: values.WorkMem, Workers: max(values.Workers, 1),
		Source: func(id uint64) (operators.Source, error) { return SourceOf(s, id) },
	}
	if r.WatchRowsRead != nil {
		r.WatchRowsRead(&c.Stats.RowsRead)
	}
	return c
}

// SourceOf returns the rows of a table or dynamic table.
func SourceOf(s catalog.Snapshot, id uint64) (operators.Source, error) {
	object := s.Root.Object(id)
	if object == nil {
		return operators.Source{}, sqlerr.New(sqlerr.Internal, "relation %d has no storage", id)
	}
	if object.Table != nil {
		return operators.Source{Table: object.Table}, nil
	}
	program, err := s.Catalog.Entry(id).Dynamic.Program()
	if err != nil {
		return operators.Source{}, err
	}
	source := program.View.Source(object)
	source.Env = program.ReadEnv
	return source, nil
}
