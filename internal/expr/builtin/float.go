package builtin

import (
	"math"
	"math/rand/v2"

	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr/floatmath"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

var (
	errFloatOverflow  = sqlerr.New(sqlerr.NumericOutOfRange, "value out of range: overflow")
	errFloatUnderflow = sqlerr.New(sqlerr.NumericOutOfRange, "value out of range: underflow")
	errFloatDomain    = sqlerr.New(sqlerr.NumericOutOfRange, "input is out of range")
)

func (c catalog) addFloats() {
	for _, types := range []string{
		"(float4, float4) float4", "(float4, float8) float8", "(float8, float4) float8", "(float8, float8) float8",
	} {
		for _, op := range "+-*/" {
			c.kernel(string(op)+types, 0, floatOperator(op).kernel)
		}
	}
	for _, t := range []string{"float4", "float8"} {
		c.kernel(forType(t, "+(T) T"), Total, relabel)
		c.total(forType(t, "-(T) T"), func(r *row) error { return r.putFloat(-r.float(0)) })
		c.total(forType(t, "abs @(T) T"), func(r *row) error { return r.putFloat(math.Abs(r.float(0))) })
	}
	for names, f := range map[string]func(float64) float64{
		"ceil ceiling": math.Ceil, "floor": math.Floor, "round": math.RoundToEven, "trunc": math.Trunc,
		"sign": func(x float64) float64 { return float64(bit(x > 0) - bit(x < 0)) },
	} {
		c.total(names+"(float8) float8", func(r *row) error { return r.putFloat(f(r.float(0))) })
	}
	const radiansPerDegree = math.Pi / 180
	c.fallible("degrees(float8) float8", func(r *row) error { return r.checkFloat(r.float(0)/radiansPerDegree, r.float(0) == 0) })
	c.fallible("radians(float8) float8", func(r *row) error { return r.checkFloat(r.float(0)*radiansPerDegree, r.float(0) == 0) })
	c.total("pi() float8", func(r *row) error { return r.putFloat(math.Pi) })
	c.define("random() float8", Total|Volatile, func(r *row) error { return r.putFloat(rand.Float64()) })
	c.fallible("sqrt |/(float8) float8", func(r *row) error {
		if r.float(0) < 0 {
			return decimal.ErrNegativeRoot
		}
		return r.putFloat(math.Sqrt(r.float(0)))
	})
	c.fallible("width_bucket(float8, float8, float8, int4) int4", floatBucket)
	c.addElementary(floatmath.Latest)
}

func (c catalog) addElementary(m floatmath.Functions) {
	for names, f := range map[string]func(float64) float64{
		"cbrt ||/": m.Cbrt, "atan": m.Atan, "sinh": m.Sinh, "tanh": m.Tanh, "asinh": m.Asinh,
	} {
		c.total(names+"(float8) float8", func(r *row) error { return r.putFloat(f(r.float(0))) })
	}
	for name, f := range map[string]func(float64) float64{
		"sin": m.Sin, "cos": m.Cos, "tan": m.Tan, "cot": m.Cot, "asin": m.Asin, "acos": m.Acos,
		"cosh": m.Cosh, "acosh": m.Acosh, "atanh": m.Atanh,
	} {
		c.fallible(name+"(float8) float8", func(r *row) error {
			result := f(r.float(0))
			if math.IsNaN(result) && !math.IsNaN(r.float(0)) {
				return errFloatDomain
			}
			return r.putFloat(result)
		})
	}
	c.total("atan2(float8, float8) float8", func(r *row) error { return r.putFloat(m.Atan2(r.float(0), r.float(1))) })
	c.fallible("exp(float8) float8", func(r *row) error { return r.checkFloat(m.Exp(r.float(0)), math.IsInf(r.float(0), -1)) })
	c.fallible("ln(float8) float8", logarithm(m.Log))
	c.fallible("log log10(float8) float8", logarithm(m.Log10))
	c.fallible("^ power pow(float8, float8) float8", func(r *row) error { return floatPower(r, m.Pow) })
}

// checkFloat sets the result, unless it is infinite when no argument is, or zero
// when it cannot truly be.
func (r *row) checkFloat(result float64, mayBeZero bool) error {
	if result == 0 && !mayBeZero {
		return errFloatUnderflow
	}
	if math.IsInf(result, 0) && !math.IsInf(r.float(0), 0) && !math.IsInf(r.float(len(r.Args)-1), 0) {
		return errFloatOverflow
	}
	return r.putFloat(result)
}

type floatOperator rune

func (op floatOperator) apply(out []float64, a, b words) {
	switch op {
	case '+':
		for i := range out {
			out[i] = a.float(i) + b.float(i)
		}
	case '-':
		for i := range out {
			out[i] = a.float(i) - b.float(i)
		}
	case '*':
		for i := range out {
			out[i] = a.float(i) * b.float(i)
		}
	default:
		for i := range out {
			out[i] = a.float(i) / b.float(i)
		}
	}
}

func (op floatOperator) kernel(c *Call) (*vector.Vector, error) {
	r := &row{Call: c, out: vector.New(c.Type, c.Len)}
	out, a, b := r.out.Floats(), wordsOf(c.Args[0]), wordsOf(c.Args[1])
	op.apply(out, a, b)
	if c.Type.Kind == vector.Float4 {
		for i, value := range out {
			out[i] = float64(float32(value))
		}
	}
	withNulls(c, r.out)
	for i, value := range out {
		if size := math.Abs(value); size > 0 && size <= math.MaxFloat64 || r.out.IsNull(i) {
			continue
		}
		x, y := a.float(i), b.float(i)
		if op == '/' && y == 0 && !math.IsNaN(x) {
			return nil, decimal.ErrDivisionByZero
		}
		r.i = i
		if err := r.checkFloat(value, op == '+' || op == '-' || x == 0 || y == 0 || math.IsInf(y, 0)); err != nil {
			return nil, err
		}
	}
	return r.out, nil
}

func logarithm(f func(float64) float64) rowFunc {
	return func(r *row) error {
		switch x := r.float(0); {
		case x == 0:
			return decimal.ErrLogOfZero
		case x < 0:
			return decimal.ErrLogOfNegative
		}
		return r.putFloat(f(r.float(0)))
	}
}

func floatPower(r *row, power func(x, y float64) float64) error {
	base, exponent := r.float(0), r.float(1)
	switch {
	case base == 0 && exponent < 0:
		return decimal.ErrZeroToNegative
	case base < 0 && math.Floor(exponent) != exponent && !math.IsNaN(exponent):
		return decimal.ErrComplexPower
	}
	return r.checkFloat(power(base, exponent), base == 0 || math.IsInf(base, 0) || math.IsInf(exponent, 0))
}

func bucketError(problem string) error {
	const invalidWidthBucketArgument = "2201G"
	return sqlerr.New(invalidWidthBucketArgument, "width_bucket: %s", problem)
}

func floatBucket(r *row) error {
	x, low, high, count := r.float(0), r.float(1), r.float(2), r.word(3)
	switch {
	case count <= 0:
		return bucketError("count must be greater than zero")
	case math.IsNaN(x) || math.IsNaN(low) || math.IsNaN(high):
		return bucketError("operand, lower bound, and upper bound cannot be NaN")
	case math.IsInf(low, 0) || math.IsInf(high, 0):
		return bucketError("lower and upper bounds must be finite")
	case low == high:
		return bucketError("lower bound cannot equal upper bound")
	case low > high:
		x, low, high = -x, -low, -high
	}
	switch {
	case x < low:
		return r.putWord(0)
	case x >= high:
		return r.tryInteger(count+1, true)
	}
	bucket := float64(count) * (x - low) / (high - low)
	return r.tryInteger(int64(bucket)+1, bucket <= math.MaxInt32)
}
