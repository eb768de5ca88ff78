package bind

import (
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
	"github.com/deltaloom/deltaloom/planner/internal/schema"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// sampled applies TABLESAMPLE, if there is one. Both methods draw for each row. With a seed the draw
// follows from the row's key, so that it is the same in every run and a dynamic table can maintain it.
func (b *Binder) sampled(rows source, sample *sqlparse.TableSample, outer *scope) source {
	if sample == nil {
		return rows
	}
	it := rows.items[0]
	switch {
	case it.table == nil || it.table.Kind == schema.View:
		failf(sample, sqlerr.FeatureNotSupported, "TABLESAMPLE clause can only be applied to tables and materialized views")
	case sample.Method != "system" && sample.Method != "bernoulli":
		failf(sample, sqlerr.UndefinedObject, "tablesample method %s does not exist", sample.Method)
	case b.Maintained && sample.Seed == nil:
		failf(sample, sqlerr.FeatureNotSupported, "TABLESAMPLE without REPEATABLE cannot be maintained incrementally")
	}
	s := (&scope{parent: outer}).in("TABLESAMPLE", 0)
	number := func(e sqlparse.Expr, kind vector.Kind) *expr.Expr {
		return b.cast(e, b.expr(e, s), kind.Type(), expr.Assignment)
	}
	share := b.Call("sample_share", number(sample.Percent, vector.Float4))
	draw := b.Call("random")
	if sample.Seed != nil {
		key := it.columns
		if len(it.table.Keys) > 0 {
			key = vector.Pick(it.columns, it.table.Keys[0].Columns)
		}
		values := logical.Each(key, func(c column) *expr.Expr { return b.read(sample, s, it, c) })
		draw = b.Call("sample_draw", number(sample.Seed, vector.Float8), b.anonymousRow(values...))
	}
	rows.node = b.keep(rows.node, b.Call("<", draw, share))
	return rows
}
