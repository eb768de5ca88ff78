package flink

import (
	"fmt"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// When the result of DECIMAL arithmetic could exceed maxPrecision, Flink cuts its
// scale, though not below keptScale. The rules here keep every digit instead.
const (
	keptScale     = 6
	quotientScale = 18
	// widestProductScale leaves a product twelve whole digits.
	widestProductScale = 26
)

// roundHalfEven is how a float is rounded. Flink's ROUND takes halves away from zero.
const roundHalfEven = "CASE WHEN $1 - FLOOR($1) > 0.5E0 OR $1 - FLOOR($1) = 0.5E0 AND FLOOR($1 / 2) * 2 <> FLOOR($1) " +
	"THEN FLOOR($1) + 1 ELSE FLOOR($1) END"

var numberRules = map[string]rule{
	"+(int, int); -(int, int); *(int, int); +(float, float); -(float, float); *(float, float)": func(c call) value {
		d := c.resultType()
		return d.of(fill("($1 "+c.name()+" $2)", c.args[0].as(d), c.args[1].as(d)))
	},
	"/(int, int); /(float, float)": func(c call) value {
		d := c.resultType()
		return d.of(fill("($1 / $2)", c.args[0].as(d), c.divisor().as(d)))
	},
	"%(int, int); mod(int, int); %(numeric, numeric); mod(numeric, numeric)": func(c call) value {
		operands := unify(c.args[0], c.divisor())
		operands[0].padded = c.args[0].padded || c.args[1].padded
		return operands[0].cast(fill("MOD($1, $2)", operands...))
	},
	"-(int); -(float); -(numeric)":       sameType("(- $1)"),
	"abs(int); abs(float); abs(numeric)": sameType("ABS($1)"),

	"sign(float)":                 sameType("SIGN($1)"),
	"floor(float)":                sameType("FLOOR($1)"),
	"ceil(float); ceiling(float)": sameType("CEIL($1)"),
	"trunc(float)":                sameType("CASE WHEN $1 < 0 THEN CEIL($1) ELSE FLOOR($1) END"),
	"round(float)":                sameType(roundHalfEven),
	"sqrt(float)":                 sameType("CASE WHEN $1 >= 0 THEN SQRT($1) END"),

	"+(numeric, numeric); -(numeric, numeric)": addDecimals,
	"*(numeric, numeric)":                      multiplyDecimals,
	"/(numeric, numeric)":                      divideDecimals,
	"sign(numeric)":                            wholeNumber("SIGN($1)"),
	"floor(numeric)":                           wholeNumber("FLOOR($1)"),
	"ceil(numeric); ceiling(numeric)":          wholeNumber("CEIL($1)"),
	"round(numeric); round(numeric, int)":      toDigits("ROUND"),
	"trunc(numeric); trunc(numeric, int)":      toDigits("TRUNCATE"),
}

func sameType(sql string) rule {
	return func(c call) value { return c.args[0].of(fill(sql, c.args...)) }
}

// divisor is the second argument, with NULL for zero.
func (c call) divisor() value {
	if v, ok := c.constantArg(1); ok {
		kind := v.Type.Kind
		if kind.IsInteger() && v.Words[0] != 0 || kind.IsFloat() && v.Float(0) != 0 || kind == vector.Numeric && v.Decimal(0).Sign() != 0 {
			return c.args[1]
		}
	}
	return c.args[1].of(fill("NULLIF($1, 0)", c.args[1]))
}

func addDecimals(c call) value {
	a, b := c.args[0], c.args[1]
	scale := max(a.scale, b.scale)
	d := decimalType(max(a.wholeDigits(), b.wholeDigits())+1, scale, a.padded || b.padded)
	if scale > keptScale && d.precision == maxPrecision {
		operand := decimalType(d.wholeDigits()-1, scale, false)
		a, b = a.as(operand), b.as(operand)
	}
	return d.cast(fill("$1 "+c.name()+" $2", a, b))
}

func multiplyDecimals(c call) value {
	a, b := c.args[0], c.args[1]
	d := decimalType(a.wholeDigits()+b.wholeDigits(), a.scale+b.scale, a.padded || b.padded)
	switch {
	case a.precision+b.precision < maxPrecision || d.scale <= keptScale:
		return d.cast(fill("$1 * $2", a, b))
	case d.scale > widestProductScale:
		return c.refuse(fmt.Sprintf("with %d decimal places in the result (round its operands)", a.scale+b.scale))
	}
	whole := decimalType(maxPrecision, 0, false)
	product := whole.cast(fill("$1 * $2", shift(a, a.scale, whole), shift(b, b.scale, whole)))
	return shift(product, -d.scale, d)
}

func divideDecimals(c call) value {
	const extra = quotientScale - keptScale
	dividend := shift(c.args[0], extra, decimalType(maxPrecision, c.args[0].scale-extra, false))
	quotient := decimalType(maxPrecision, keptScale, false).cast(fill("$1 / $2", dividend, c.divisor()))
	return shift(quotient, -extra, decimalType(maxPrecision, quotientScale, true))
}

// shift multiplies by a power of ten. It goes through text, which alone keeps Flink from cutting the scale.
func shift(v value, power int, to dataType) value {
	if power == 0 {
		return v.as(to)
	}
	return to.parse(fmt.Sprintf("CAST(%s AS STRING) || 'E%d'", v.sql, power))
}

func wholeNumber(sql string) rule {
	return func(c call) value {
		return decimalType(c.args[0].wholeDigits()+1, 0, false).cast(fill(sql, c.args...))
	}
}

func toDigits(function string) rule {
	return func(c call) value {
		digits := 0
		if len(c.args) > 1 {
			v, ok := c.constantArg(1)
			if !ok || v.Words[0] < -maxPrecision || v.Words[0] > widestProductScale {
				return c.refuse(fmt.Sprintf("unless its digits are a constant up to %d", widestProductScale))
			}
			digits = int(v.Words[0])
		}
		return rescale(function, c.args[0], digits, decimalType(c.args[0].wholeDigits()+1, digits, false))
	}
}

// rescale applies ROUND or TRUNCATE, if v has more than the digits.
func rescale(function string, v value, digits int, to dataType) value {
	if digits >= v.scale {
		return v.as(to)
	}
	return to.cast(fmt.Sprintf("%s(%s, %d)", function, v.sql, digits))
}
