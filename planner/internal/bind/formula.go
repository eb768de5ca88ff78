package bind

import (
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
	"github.com/deltaloom/deltaloom/planner/internal/schema"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// Formula binds an expression over a table's row, and returns that row's columns too.
// Unless target is nil, the value is converted for storing there.
func (b *Binder) Formula(value sqlparse.Expr, table *schema.Relation, target *schema.Column, clause string) (*expr.Expr, []logical.ID) {
	value, leave := b.standingAlone(value)
	defer leave()
	row := b.scan(table)
	s := &scope{items: []*item{newItem(table.Schema, table.Name, row.columns)}}
	bound := b.expr(value, s.standalone(clause))
	if target == nil {
		return expr.Typed(bound), row.ids()
	}
	return b.assign(value, bound, *target), row.ids()
}
