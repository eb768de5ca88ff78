package bind

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/expr/mysqlrules"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
	"github.com/deltaloom/deltaloom/planner/internal/schema"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// typingRules build the expressions for which MySQL and PostgreSQL convert operands differently.
type typingRules interface {
	Call(name string, args []*expr.Expr) (*expr.Expr, error)
	In(x *expr.Expr, list []*expr.Expr) (*expr.Expr, error)
	Case(args ...*expr.Expr) (*expr.Expr, error)
	// CommonType is that of a result which may be any of values, and Widen converts one of them to it.
	CommonType(construct string, values ...*expr.Expr) (vector.Type, error)
	Widen(e *expr.Expr, common vector.Type) (*expr.Expr, error)
}

type postgresRules struct{ functions *expr.Registry }

func (r postgresRules) Call(name string, args []*expr.Expr) (*expr.Expr, error) {
	return expr.Call(name, args, r.functions)
}

func (postgresRules) In(x *expr.Expr, list []*expr.Expr) (*expr.Expr, error) {
	return expr.In(x, list...)
}

func (postgresRules) Case(args ...*expr.Expr) (*expr.Expr, error) { return expr.Case(args...) }

func (postgresRules) CommonType(construct string, values ...*expr.Expr) (vector.Type, error) {
	return expr.CommonTypeOf(construct, values...)
}

func (postgresRules) Widen(e *expr.Expr, common vector.Type) (*expr.Expr, error) {
	return expr.Cast(e, common, expr.Implicit)
}

// isMySQL reports whether the syntax being bound stands under WITH MYSQL RULES. A view has its own.
func (b *Binder) isMySQL() bool { return b.ctes.rulesInForce() != sqlparse.PostgresRules }

func (w *withClause) rulesInForce() sqlparse.Rules {
	if w == nil {
		return sqlparse.PostgresRules
	}
	return w.rules
}

func (b *Binder) rules(at sqlparse.Node) typingRules {
	if b.isMySQL() {
		return b.mysql(at)
	}
	return postgresRules{b.Env.Functions}
}

func (b *Binder) mysql(at sqlparse.Node) mysqlrules.Rules {
	return mysqlrules.Rules{
		Strict: b.ctes.rulesInForce() == sqlparse.StrictMySQLRules, Functions: b.Env.Functions,
		Repeat: func(e *expr.Expr) *expr.Expr { return b.repeat(at, e) },
	}
}

// standingAlone returns a default or a check without the call that may ask for MySQL's rules. Those hold until leave.
func (b *Binder) standingAlone(e sqlparse.Expr) (_ sqlparse.Expr, leave func()) {
	if call, ok := e.(*sqlparse.Call); ok && call.Name == sqlparse.MySQLRulesCall && len(call.Args) == 1 {
		return call.Args[0], b.with(&sqlparse.With{Rules: sqlparse.StrictMySQLRules}, nil)
	}
	return e, func() {}
}

func (b *Binder) assignAsMySQL(at sqlparse.Node, e *expr.Expr, target schema.Column) *expr.Expr {
	return b.checked(at)(b.mysql(at).Assign(e, target.Type))
}

// asColumn returns e with a type that a column can have: text, if nothing has given it one.
func (b *Binder) asColumn(at sqlparse.Node, e *expr.Expr) *expr.Expr {
	if b.isMySQL() {
		return logical.Must(b.mysql(at).Selected(e))
	}
	return expr.Typed(e)
}

// addsRoundedValues reports whether MySQL would keep a block's sums in a table, which has no room for further digits.
func (blk *block) addsRoundedValues() bool {
	return len(blk.syntax.GroupBy) > 0 && !slices.ContainsFunc(blk.syntax.GroupBy, func(key sqlparse.Expr) bool {
		_, isRollup := key.(*sqlparse.GroupingSet)
		return isRollup
	})
}

// noteNestedParams is noteParams for MySQL's rules, which put conversions around an operand.
func (b *Binder) noteNestedParams(e *expr.Expr) {
	if len(b.Params) == 0 || !b.isMySQL() {
		return
	}
	expr.Walk(e, func(part *expr.Expr) bool {
		b.noteParams(part)
		return true
	})
}

// inMySQLOrder returns the columns of a join with USING, first those of the side that it keeps, and sorts merged as that has them.
func inMySQLOrder(join *sqlparse.Join, first, second *item, merged []target) []column {
	if join.Kind == sqlparse.RightJoin {
		first, second = second, first
	}
	names := columnNames(first.columns)
	slices.SortFunc(merged, func(a, b target) int { return slices.Index(names, a.name) - slices.Index(names, b.name) })
	return slices.Concat(first.columns, second.columns)
}

// unify converts values to their common type.
func (b *Binder) unify(at sqlparse.Node, construct string, values ...*expr.Expr) ([]*expr.Expr, error) {
	common, err := b.rules(at).CommonType(construct, values...)
	unified := make([]*expr.Expr, len(values))
	for i := 0; i < len(values) && err == nil; i++ {
		unified[i], err = b.rules(at).Widen(values[i], common)
	}
	return unified, err
}

// result expresses the call through the plan's aggregates.
func (a aggregation) result(addsRounded bool) *expr.Expr {
	if !a.isMySQL() {
		return aggregates[a.syntax.Name](a)
	}
	return a.checked(a.syntax)(a.mysql(a.syntax).Aggregate(mysqlrules.Aggregation{
		Name: a.syntax.Name, Args: a.args, AddsRounded: addsRounded,
		Use: func(name string, args ...*expr.Expr) *expr.Expr {
			a.args = args
			return aggregates[name](a)
		},
	}))
}
