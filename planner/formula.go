package planner

import (
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// Formula is Condition for a value of any type. Unless target is nil, it is converted for storing there.
func (p *Planner) Formula(value sqlparse.Expr, table *Relation, target *Column, clause string) (_ *expr.Expr, err error) {
	defer logical.Recover(&err, value.Pos())
	b := p.binder()
	bound, row := b.Formula(value, table, target, clause)
	return stored(b, bound, row), nil
}

// DefaultInSession is Default for a value that may call the functions which read the session, such as nextval.
// The caller must see to it that those go on meaning the same.
func (p *Planner) DefaultInSession(value sqlparse.Expr, column Column) (_ *expr.Expr, err error) {
	defer logical.Recover(&err, value.Pos())
	b := p.binder()
	bound := b.Default(value, column)
	b.SessionRead = nil
	return stored(b, bound, nil), nil
}
