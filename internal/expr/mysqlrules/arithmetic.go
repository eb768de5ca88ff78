package mysqlrules

import (
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
)

// In MySQL every DECIMAL expression has a fixed number of decimals, which follows from those of its operands.
// A quotient is computed with more, and is rounded only where it is shown, compared or stored: 1 / 3 is 0.3333,
// yet 1 / 3 * 3 is 1.0000. So each result is cast to its type, and arithmetic looks through that cast.

const (
	// rounding is the Name of that cast.
	rounding = "shown"
	// quotientDecimals is how many more a quotient shows than its dividend.
	quotientDecimals = 4
	mostDecimals     = 38
)

// decimalType is the narrowest that leaves room for twenty digits and the operands'.
func decimalType(decimals int, operands ...*expr.Expr) vector.Type {
	const usual, widest, wholeDigits = 38, 65, 20
	t := vector.Type{Kind: vector.Numeric, Precision: usual, Scale: int16(min(decimals, mostDecimals))}
	whole := wholeDigits
	for _, operand := range operands {
		if operand.Op == expr.OpConst && operand.Type == numericType {
			whole = max(whole, len(operand.Value.Decimal(0).String()))
		} else if operand.Type.Kind == vector.Numeric && operand.Type.Precision != usual {
			whole = max(whole, int(operand.Type.Precision)-int(operand.Type.Scale))
		}
	}
	if whole+decimals > usual {
		t.Precision = widest
	}
	return t
}

// shown gives a numeric or a float a fixed number of decimals.
func shown(e *expr.Expr, decimals int, operands ...*expr.Expr) *expr.Expr {
	if e.Type.Kind.IsFloat() {
		return cast(e, vector.Float8.MySQL(min(decimals, mostDecimals)))
	}
	return &expr.Expr{Op: expr.OpCast, Type: decimalType(decimals, operands...), Name: rounding, Args: []*expr.Expr{e}}
}

// settled is shown for a result that has no further digits, and so is the same expression wherever it stands.
func settled(e *expr.Expr, decimals int, operand *expr.Expr) *expr.Expr {
	return cast(e, shown(e, decimals, operand).Type)
}

func unrounded(e *expr.Expr) *expr.Expr {
	if e.Op == expr.OpCast && e.Name == rounding {
		return e.Args[0]
	}
	return e
}

// decimalsOf returns those of a number, if they are fixed.
func decimalsOf(e *expr.Expr) (decimals int, isFixed bool) {
	switch t := e.Type; {
	case t.Kind.IsFloat():
		return t.MySQLModifier(), t.IsMySQL()
	case t.Kind != vector.Numeric:
		return 0, true
	case t.Precision == 0 && e.Op == expr.OpConst:
		return e.Value.Decimal(0).Scale, true
	default:
		return max(int(t.Scale), 0), t.Precision != 0
	}
}

// mostDecimalsOf is decimalsOf for the one of some numbers that has the most.
func mostDecimalsOf(numbers ...*expr.Expr) (most int, isFixed bool) {
	for _, number := range numbers {
		decimals, isFixed := decimalsOf(number)
		if !isFixed {
			return 0, false
		}
		most = max(most, decimals)
	}
	return most, true
}

// shownLike gives a result some more decimals than the operands have, if theirs are fixed.
func shownLike(e *expr.Expr, more int, operands ...*expr.Expr) *expr.Expr {
	if decimals, isFixed := mostDecimalsOf(operands...); isFixed && !e.Type.Kind.IsInteger() {
		return shown(e, decimals+more, operands...)
	}
	return e
}

// operands returns two numbers, and the class in which they are combined. A parameter is like the other one.
func (r Rules) operands(a, b *expr.Expr) (x, y *expr.Expr, c class) {
	like := func(param, other *expr.Expr) *expr.Expr {
		if classOf(param) != open || param.Op != expr.OpParam || classOf(other) == open {
			return r.number(param)
		}
		return cast(param, map[class]vector.Type{integral: int8Type, exact: numericType, approximate: floatType}[classOf(r.number(other))])
	}
	x, y = like(a, b), like(b, a)
	return x, y, max(classOf(x), classOf(y))
}

func (r Rules) inClass(c class, e *expr.Expr) *expr.Expr {
	switch c {
	case integral:
		return cast(e, int8Type)
	case exact:
		return r.decimal(e)
	}
	return r.float(e)
}

func (r Rules) arithmetic(operator string, a, b *expr.Expr) *expr.Expr {
	a, b, c := r.operands(a, b)
	x, y := r.inClass(c, a), r.inClass(c, b)
	switch {
	case operator == "%" && c == approximate:
		return shownLike(call("mysql_mod", x, r.divisor(y)), 0, a, b)
	case operator == "%":
		y = r.divisor(y)
	case operator == "*" && c == exact:
		left, leftIsFixed := decimalsOf(a)
		if right, isFixed := decimalsOf(b); isFixed && leftIsFixed {
			return shown(call(operator, x, y), left+right, a, b)
		}
	}
	return shownLike(call(operator, x, y), 0, a, b)
}

// divisor makes a zero NULL, unless it is to be an error.
func (r Rules) divisor(e *expr.Expr) *expr.Expr {
	if r.Strict {
		return e
	}
	return call("nullif", e, cast(small(0), e.Type.Unconstrained()))
}

func (r Rules) divide(a, b *expr.Expr) *expr.Expr {
	a, b = r.number(a), r.number(b)
	if max(classOf(a), classOf(b)) == approximate {
		return shownLike(call("/", r.float(a), r.divisor(r.float(b))), quotientDecimals, a, b)
	}
	return shownLike(call("mysql_divide", r.decimal(a), r.divisor(r.decimal(b))), quotientDecimals, a)
}

func (r Rules) divideWhole(a, b *expr.Expr) *expr.Expr {
	a, b, c := r.operands(a, b)
	if c == integral {
		return call("/", r.integer(a), r.divisor(r.integer(b)))
	}
	return cast(call("div", r.decimal(a), r.divisor(r.decimal(b))), int8Type)
}

// signed is the unary minus, or abs.
func (r Rules) signed(name string, e *expr.Expr) *expr.Expr {
	e = r.number(e)
	return shownLike(call(name, r.inClass(classOf(e), e)), 0, e)
}

var bitOperators = map[string]string{"&": "&", "|": "|", "#": "#", "<<": "mysql_shift_left", ">>": "mysql_shift_right"}

// unsigned returns 64 bits as a number. Another bit operator looks through it, so that flags & ~4 works.
func unsigned(bits *expr.Expr) *expr.Expr { return call("mysql_unsigned", bits) }

// round is ROUND or TRUNCATE.
func (r Rules) round(name string, e, digits *expr.Expr) *expr.Expr {
	e, digits = r.number(e), r.count(digits)
	decimals, isConstant := constantInt(digits)
	var rounded *expr.Expr
	switch c := classOf(e); {
	case c == approximate:
		rounded = call("mysql_"+name, r.float(e), digits)
	case c == integral && isConstant && decimals >= 0:
		return e
	case c == integral:
		return cast(call(name, r.decimal(e), call("mysql_least", digits, small(0))), int8Type)
	default:
		rounded = call(name, r.decimal(e), call("mysql_least", digits, small(mostDecimals)))
	}
	if isConstant {
		return settled(rounded, max(decimals, 0), e)
	}
	return shownLike(rounded, 0, e)
}

// whole is FLOOR or CEILING.
func (r Rules) whole(name string, e *expr.Expr) *expr.Expr {
	if e = r.number(e); classOf(e) == integral {
		return e
	}
	return settled(call(name, r.inClass(classOf(e), e)), 0, e)
}

// format writes a number with commas between its thousands.
func (r Rules) format(e, digits *expr.Expr) *expr.Expr {
	decimals, isConstant := constantInt(r.count(digits))
	if !isConstant {
		refuse("FORMAT with decimals that are not a constant")
	}
	if e = r.number(e); classOf(e) == integral {
		e = r.decimal(e)
	}
	return call("mysql_group_digits", text(r.round("round", e, small(max(decimals, 0)))))
}
