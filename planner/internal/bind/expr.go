package bind

import (
	"cmp"
	"math"
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// The wire protocol counts parameters in 16 bits.
const maxParams = math.MaxUint16

// expr binds a value. Aggregates, window functions, set-returning functions and
// subqueries in it become columns that the caller has yet to provide.
func (b *Binder) expr(e sqlparse.Expr, s *scope) *expr.Expr {
	switch e := e.(type) {
	case *sqlparse.Literal:
		return b.literal(e)
	case *sqlparse.Param:
		return b.param(e)
	case *sqlparse.ColumnRef:
		return b.columnRef(e, s)
	case *sqlparse.Unary:
		if e.Op == sqlparse.OpNot {
			return expr.Not(b.condition(e.X, s, "NOT"))
		}
		return b.call(e, e.Op, b.expr(e.X, s))
	case *sqlparse.Binary:
		return b.binary(b.operatorUnderCollation(e, s), s)
	case *sqlparse.Logical:
		name, combine := "AND", expr.And
		if e.Op == sqlparse.OpOr {
			name, combine = "OR", expr.Or
		}
		return combine(logical.Each(e.Args, func(arg sqlparse.Expr) *expr.Expr { return b.condition(arg, s, name) })...)
	case *sqlparse.Is:
		return b.is(e, s)
	case *sqlparse.Between:
		return b.between(e, s)
	case *sqlparse.InList:
		return b.inList(e, s)
	case *sqlparse.Quantified:
		if e.Query != nil {
			return b.quantified(e, s)
		}
		x, array := b.expr(e.X, s), b.asArray(e, b.expr(e.Array, s))
		if !array.Type.Elem.IsString() {
			x = b.asOID(e, x)
		}
		return b.checked(e)(expr.Quantified(e.Op, e.All, x, array))
	case *sqlparse.Subquery:
		return b.subqueryValue(e, s)
	case *sqlparse.Case:
		return b.caseOf(e, s)
	case *sqlparse.Cast:
		if e.Try && b.domain(e.Type) != nil {
			unsupported(e, "TRY_CAST to a domain")
		}
		return b.inDomain(e, b.explicitCast(e, s), e.Type)
	case *sqlparse.Call:
		return b.function(b.callUnderCollation(e, s), s)
	case *sqlparse.Array:
		if len(e.Items) == 0 {
			err := sqlerr.New(sqlerr.IndeterminateDatatype, "cannot determine type of empty array")
			fail(e, sqlerr.WithHint(err, "cast it, as in ARRAY[]::integer[]"))
		}
		return b.call(e, "array", b.exprs(e.Items, s)...)
	case *sqlparse.Subscript:
		return b.subscript(e, s)
	case *sqlparse.Field:
		return b.field(e, s)
	case *sqlparse.Collate:
		return b.collate(e, s)
	case *sqlparse.Default:
		failf(e, sqlerr.SyntaxError, "DEFAULT is not allowed in this context")
	case *sqlparse.Row, *sqlparse.Star:
		return b.rowValue(e, s)
	case *sqlparse.NamedArgument:
		failf(e, sqlerr.UndefinedFunction, "the function has no parameter named %q", e.Name)
	}
	failf(e, sqlerr.SyntaxError, "this is not allowed in %s", s.clause)
	return nil
}

func (b *Binder) exprs(exprs []sqlparse.Expr, s *scope) []*expr.Expr {
	return logical.Each(exprs, func(e sqlparse.Expr) *expr.Expr { return b.expr(e, s) })
}

// typed binds a value that gets no type from its context.
func (b *Binder) typed(e sqlparse.Expr, s *scope) *expr.Expr { return expr.Typed(b.expr(e, s)) }

// condition binds a boolean argument of construct.
func (b *Binder) condition(e sqlparse.Expr, s *scope, construct string) *expr.Expr {
	return b.checked(e)(expr.Condition(construct, b.expr(e, s)))
}

func (b *Binder) literal(e *sqlparse.Literal) *expr.Expr {
	switch e.Kind {
	case sqlparse.NullLiteral:
		return expr.Null(vector.Unknown.Type())
	case sqlparse.BoolLiteral:
		return expr.Bool(e.Text == "true")
	case sqlparse.StringLiteral:
		return expr.Literal(e.Text)
	}
	return b.checked(e)(expr.Number(e.Text))
}

func (b *Binder) param(e *sqlparse.Param) *expr.Expr {
	if b.expansion != nil && e.Number >= 1 && e.Number <= len(b.expansion.values) {
		return b.argument(e.Number - 1)
	}
	if e.Number < 1 || e.Number > maxParams || b.Maintained || b.expansion != nil || len(b.views) > 0 {
		failf(e, sqlerr.UndefinedParameter, "there is no parameter $%d", e.Number)
	}
	for len(b.Params) < e.Number {
		b.Params = append(b.Params, vector.Type{})
	}
	return expr.Param(e.Number-1, b.Params[e.Number-1])
}

func (b *Binder) is(e *sqlparse.Is, s *scope) *expr.Expr {
	if e.Test == sqlparse.IsTrue || e.Test == sqlparse.IsFalse {
		name := "is_"
		if e.Not {
			name += "not_"
		}
		return b.call(e, name+string(e.Test), b.condition(e.X, s, "IS"))
	}
	test := expr.IsNull
	if e.Not {
		test = expr.IsNotNull
	}
	if e.Test == sqlparse.IsUnknown {
		return test(b.condition(e.X, s, "IS UNKNOWN"))
	}
	fields := b.row(e.X, s)
	if isRecord(e.X, fields) {
		return b.Call("row_"+test(fields[0]).Name, fields[0])
	}
	return expr.And(logical.Each(fields, test)...)
}

func (b *Binder) caseOf(e *sqlparse.Case, s *scope) *expr.Expr {
	s = s.without(allowSets, s.clause)
	var operand *expr.Expr
	if e.Operand != nil {
		operand = b.typed(e.Operand, s)
	}
	var args []*expr.Expr
	for _, when := range e.Whens {
		if operand == nil {
			args = append(args, b.condition(when.Cond, s, "CASE/WHEN"))
		} else {
			args = append(args, b.call(when.Cond, "=", b.repeat(e, operand), b.expr(when.Cond, s)))
		}
		args = append(args, b.expr(when.Result, s))
	}
	if e.Else != nil {
		args = append(args, b.expr(e.Else, s))
	}
	return b.checked(e)(b.rules(e).Case(args...))
}

func (b *Binder) explicitCast(e *sqlparse.Cast, s *scope) *expr.Expr {
	if value := b.catalogCast(e, s); value != nil {
		return value
	}
	to, err := b.lookUpType(e.Type)
	if err != nil {
		fail(e.Type, err)
	}
	if !e.Type.Array {
		return b.castSyntax(e, e.X, to, s)
	}
	if array, isConstructor := e.X.(*sqlparse.Array); isConstructor && (len(array.Items) == 0 || !e.Try) {
		return b.castArray(e, array, to, s)
	}
	return b.castSyntax(e, e.X, to.ConstrainedArray(), s)
}

// typeCatalog is a catalog in which users can define types.
type typeCatalog interface {
	Type(name string, modifiers []int) (vector.Type, error)
}

func (b *Binder) lookUpType(syntax sqlparse.TypeName) (vector.Type, error) {
	name, modifiers := cmp.Or(plainTypes[syntax.Name], syntax.Name), syntax.Modifiers
	if syntax.Labels != nil {
		return sqltype.Inline(syntax.Labels, name == sqlparse.InlineSet)
	}
	if catalog, ok := b.catalog.(typeCatalog); ok {
		return catalog.Type(name, modifiers)
	}
	return sqltype.Lookup(name, modifiers)
}

func (b *Binder) castSyntax(cast *sqlparse.Cast, x sqlparse.Expr, to vector.Type, s *scope) *expr.Expr {
	return b.castValue(cast, x, b.expr(x, s), to)
}

// castValue casts the value of x. A literal that does not parse is itself the place of the error.
func (b *Binder) castValue(cast *sqlparse.Cast, x sqlparse.Expr, value *expr.Expr, to vector.Type) *expr.Expr {
	var at sqlparse.Node = cast
	if value.Type.Kind == vector.Unknown {
		at = x
	} else if b.catalogType(value) != "" {
		value = b.leaveCatalogType(at, value, to)
	}
	switch {
	case b.isMySQL() && cast.Try:
		return b.checked(at)(b.mysql(at).TryCast(value, to))
	case b.isMySQL():
		return b.checked(at)(b.mysql(at).Cast(value, to))
	case cast.Try:
		return b.checked(at)(expr.TryCast(value, expr.CollatedLike(to, value)))
	}
	return b.cast(at, value, expr.CollatedLike(to, value), expr.Explicit)
}

func (b *Binder) collate(e *sqlparse.Collate, s *scope) *expr.Expr {
	x := b.expr(e.X, s)
	if b.isMySQL() {
		x = b.checked(e)(b.mysql(e).Text(x))
	}
	return b.checked(e)(expr.Collate(x, e.Collation))
}

// outputName returns the heading that PostgreSQL gives an expression, and whether
// that is a name of its own, which a cast around it keeps.
func (b *Binder) outputName(e sqlparse.Expr) (name string, own bool) {
	switch e := e.(type) {
	case *sqlparse.ColumnRef:
		return e.Name, true
	case *sqlparse.Call:
		return e.Name, true
	case *sqlparse.Field:
		return e.Name, true
	case *sqlparse.Array:
		return "array", true
	case *sqlparse.Row:
		return "row", true
	case *sqlparse.Subscript:
		return b.outputName(e.X)
	case *sqlparse.Collate:
		return b.outputName(e.X)
	case *sqlparse.Subquery:
		return b.subqueryNames[e], true
	case *sqlparse.Cast:
		if name, own := b.outputName(e.X); own {
			return name, true
		}
		return e.Type.Name[strings.LastIndexByte(e.Type.Name, '.')+1:], false
	case *sqlparse.Case:
		if name, own := b.outputName(e.Else); own {
			return name, true
		}
		return "case", false
	}
	return "?column?", false
}
