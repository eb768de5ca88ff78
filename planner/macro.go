package planner

import (
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// CheckFunction reports what is wrong with the definition of a function in LANGUAGE sql.
func (p *Planner) CheckFunction(function *sqlparse.CreateMacro) (err error) {
	defer logical.Recover(&err, function.Pos())
	p.binder().CheckFunction(function)
	return nil
}

// Domain binds the domain that a name means. The test fails for a value, in column 0, that is outside it. The default may be nil.
func (p *Planner) Domain(name sqlparse.TypeName) (test, fallback *expr.Expr, err error) {
	defer logical.Recover(&err, name.Pos())
	b := p.binder()
	test, column, fallback := b.Domain(name)
	if fallback != nil {
		fallback = stored(b, fallback, nil)
	}
	return stored(b, test, []logical.ID{column}), fallback, nil
}
