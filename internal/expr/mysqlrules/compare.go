package mysqlrules

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/collation"
	"github.com/deltaloom/deltaloom/internal/data/mysqlvalue"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
)

// comparisons says of each whether it asks only about equality.
var comparisons = map[string]bool{
	"=": true, "<>": true, "!=": true, "is_distinct_from": true, "is_not_distinct_from": true,
	"<": false, "<=": false, ">": false, ">=": false,
}

func (r Rules) compare(operator string, a, b *expr.Expr) *expr.Expr {
	a, b = r.comparable(a, b, comparisons[operator])
	return call(operator, a, b)
}

// comparable returns two values in types that PostgreSQL compares as MySQL does the originals.
// It leaves a column as it is wherever it can.
func (r Rules) comparable(a, b *expr.Expr, isEquality bool) (*expr.Expr, *expr.Expr) {
	x, y := classOf(a), classOf(b)
	switch {
	case x > y:
		b, a = r.comparable(b, a, isEquality)
	case y == foreign, x >= day:
	case x == open && y == day:
		a = cast(a, timestampType)
	case y == labelled && isEquality && a.Type == b.Type:
	case y == labelled && isEquality && asLabel(a, b.Type) != nil:
		a = asLabel(a, b.Type)
	case y <= labelled:
		both := texts(a, b)
		a, b = both[0], both[1]
	case y == binary:
		a, b = bytes(a), bytes(b)
	case y == document && x != document:
		return r.comparable(a, collated(call("mysql_json_unquote", b), collation.Bin), isEquality)
	case y.isNumber():
		a, b = r.comparedNumber(a, b), r.comparedNumber(b, a)
	case y == duration && !b.Type.IsMySQL() && isIntervalLiteral(a):
	case y == duration:
		a, b = r.time(a), r.time(b)
	case y.hasDate() && x != open:
		a = expr.Fold(call("mysql_compared_datetime", dateSpelling(a)), nil)
	}
	return a, b
}

// asLabel returns the value of an enum that a literal spells, or nil.
func asLabel(e *expr.Expr, t vector.Type) *expr.Expr {
	spelling, isLiteral := literalText(e)
	if _, isNamed := expr.NamedCollation(e); !isLiteral || isNamed {
		return nil
	}
	value := vector.New(t, 0)
	if sqltype.Parse(value, spelling, nil) != nil || t.Collation().Compare(string(sqltype.AppendText(nil, value, 0, nil)), spelling) != 0 {
		return nil
	}
	return expr.Const(value)
}

// isIntervalLiteral reports whether e is such as '1 minute', which only a column of PostgreSQL's type is compared with.
func isIntervalLiteral(e *expr.Expr) bool {
	spelling, isLiteral := literalText(e)
	_, verdict := mysqlvalue.ParseTime(spelling)
	return isLiteral && verdict != mysqlvalue.Exact
}

func isYear(t vector.Type) bool { return t.Kind == vector.Int2 && t.IsMySQL() }

func (r Rules) comparedNumber(e, other *expr.Expr) *expr.Expr {
	switch {
	case classOf(e) == open:
		return e
	case isYear(other.Type) && e.Op == expr.OpConst && classOf(e) <= integral:
		return r.year(e)
	case classOf(other) == approximate && classOf(e) < approximate:
		return cast(r.number(e), floatType)
	case readsAsText(e):
		return expr.Fold(r.decimal(e), nil)
	}
	return r.number(e)
}

// Bounded returns the first operand of BETWEEN. If it is text, one bound that is not decides how both are compared.
func (r Rules) Bounded(x, low, high *expr.Expr) (_ *expr.Expr, err error) {
	defer catch(&err)
	if classOf(low) > classOf(high) {
		high = low
	}
	if (classOf(x) == textual || classOf(x) == labelled) && classOf(high) > document {
		x, _ = r.comparable(x, high, false)
	}
	return x, nil
}

// In is x IN (list).
func (r Rules) In(x *expr.Expr, list []*expr.Expr) (_ *expr.Expr, err error) {
	defer catch(&err)
	lefts, rights := make([]*expr.Expr, len(list)), make([]*expr.Expr, len(list))
	for i, item := range list {
		lefts[i], rights[i] = r.comparable(x, item, true)
	}
	if !slices.ContainsFunc(lefts, func(left *expr.Expr) bool { return !expr.Equal(left, lefts[0]) }) {
		return expr.In(lefts[0], rights...)
	}
	for i, left := range lefts {
		lefts[i] = call("=", r.Repeat(left), rights[i])
	}
	return expr.Or(lefts...), nil
}

// field returns the position of the first of list that equals x. All are compared as text, or else all as numbers.
func (r Rules) field(args []*expr.Expr) *expr.Expr {
	isNumber := func(e *expr.Expr) bool { return classOf(e).isNumber() }
	if slices.ContainsFunc(args, isNumber) {
		args = each(args, r.number)
	} else {
		args, _ = stringArguments(args...)
	}
	var arms []*expr.Expr
	for i, item := range args[1:] {
		arms = append(arms, r.compare("=", r.Repeat(args[0]), item), small(i+1))
	}
	return choose(append(arms, small(0))...)
}

func (r Rules) compareStrings(args []*expr.Expr) *expr.Expr {
	if slices.ContainsFunc(args, isBinary) {
		args = each(args, bytes)
	} else {
		args = texts(args...)
	}
	return call("-", cast(call(">", args...), int4Type), cast(call("<", each(args, r.Repeat)...), int4Type))
}
