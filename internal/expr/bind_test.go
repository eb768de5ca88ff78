package expr_test

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// binder turns SQL into an Expr with no catalog. Its columns are a, b, c and so on.
type binder struct {
	columns   []vector.Type
	functions *expr.Registry
}

func (b binder) mustParse(t testing.TB, sql string) *expr.Expr {
	t.Helper()
	e, err := b.parse(sql)
	require.NoError(t, err, sql)
	return e
}

func (b binder) parse(sql string) (*expr.Expr, error) {
	tree, err := sqlparse.ParseExpr(sql)
	if err != nil {
		return nil, err
	}
	return b.bind(tree)
}

// apply binds trees and passes them to build.
func (b binder) apply(build func(args ...*expr.Expr) (*expr.Expr, error), trees ...sqlparse.Expr) (*expr.Expr, error) {
	args := make([]*expr.Expr, len(trees))
	for i, tree := range trees {
		var err error
		if args[i], err = b.bind(tree); err != nil {
			return nil, err
		}
	}
	return build(args...)
}

func (b binder) call(name string, trees ...sqlparse.Expr) (*expr.Expr, error) {
	call := expr.Call
	if b.functions.HasHost(name, len(trees)) {
		call = expr.HostCall
	}
	return b.apply(func(args ...*expr.Expr) (*expr.Expr, error) { return call(name, args, b.functions) }, trees...)
}

func (b binder) bind(tree sqlparse.Expr) (*expr.Expr, error) {
	switch n := tree.(type) {
	case *sqlparse.Literal:
		return literal(n)
	case *sqlparse.Param:
		return expr.Param(n.Number-1, vector.Type{}), nil
	case *sqlparse.ColumnRef:
		index := int(n.Name[0] - 'a')
		return expr.Column(index, b.columns[index]), nil
	case *sqlparse.Unary:
		return b.call(n.Op, n.X)
	case *sqlparse.Binary:
		return b.call(n.Op, n.Left, n.Right)
	case *sqlparse.Call:
		return b.call(n.Name, n.Args...)
	case *sqlparse.Array:
		return b.call("array", n.Items...)
	case *sqlparse.Is:
		return b.call(map[bool]string{false: "is_", true: "is_not_"}[n.Not]+string(n.Test), n.X)
	case *sqlparse.Subscript:
		if n.Slice {
			return b.call("slice", n.X, bound(n.Index, math.MinInt32), bound(n.Upper, math.MaxInt32))
		}
		return b.call("subscript", n.X, n.Index)
	case *sqlparse.Logical:
		return b.apply(func(args ...*expr.Expr) (*expr.Expr, error) { return logical(n.Op, args) }, n.Args...)
	case *sqlparse.Quantified:
		return b.apply(func(args ...*expr.Expr) (*expr.Expr, error) { return expr.Quantified(n.Op, n.All, args[0], args[1]) }, n.X, n.Array)
	case *sqlparse.InList:
		return b.apply(func(args ...*expr.Expr) (*expr.Expr, error) {
			in, err := expr.In(args[0], args[1:]...)
			if err == nil && n.Not {
				in = expr.Not(in)
			}
			return in, err
		}, append([]sqlparse.Expr{n.X}, n.List...)...)
	case *sqlparse.Case:
		var arms []sqlparse.Expr
		for _, when := range n.Whens {
			arms = append(arms, when.Cond, when.Result)
		}
		if n.Else != nil {
			arms = append(arms, n.Else)
		}
		return b.apply(expr.Case, arms...)
	case *sqlparse.Cast:
		t, err := sqltype.Lookup(n.Type.Name, n.Type.Modifiers)
		if err != nil {
			return nil, err
		}
		if n.Type.Array {
			t = vector.ArrayOf(t.Kind)
		}
		return b.apply(func(args ...*expr.Expr) (*expr.Expr, error) { return expr.Cast(args[0], t, expr.Explicit) }, n.X)
	}
	return nil, fmt.Errorf("the test binder has no case for %T", tree)
}

func literal(n *sqlparse.Literal) (*expr.Expr, error) {
	switch n.Kind {
	case sqlparse.NullLiteral:
		return expr.Null(vector.Type{}), nil
	case sqlparse.BoolLiteral:
		return expr.Bool(n.Text == "true"), nil
	case sqlparse.StringLiteral:
		return expr.Literal(n.Text), nil
	}
	return expr.Number(n.Text)
}

func bound(tree sqlparse.Expr, absent int) sqlparse.Expr {
	if tree == nil {
		return &sqlparse.Literal{Kind: sqlparse.IntegerLiteral, Text: strconv.Itoa(absent)}
	}
	return tree
}

func logical(op string, args []*expr.Expr) (_ *expr.Expr, err error) {
	for i := range args {
		if args[i], err = expr.Condition(strings.ToUpper(op), args[i]); err != nil {
			return nil, err
		}
	}
	if op == sqlparse.OpAnd {
		return expr.And(args...), nil
	}
	return expr.Or(args...), nil
}
