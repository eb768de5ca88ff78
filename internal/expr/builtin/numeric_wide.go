package builtin

import (
	"slices"
	"sync"

	"github.com/deltaloom/deltaloom/internal/data/decimal"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// wideRows is how many numerics are unpacked at a time: few enough to stay in the processor's first cache.
const wideRows = 128

// widePairs holds both operands of some successive rows.
type widePairs struct{ left, right [wideRows]decimal.Wide }

var sparePairs = sync.Pool{New: func() any { return new(widePairs) }}

// read unpacks the operands of up to wideRows of the rows [from, to).
func (p *widePairs) read(left, right *vector.Vector, from, to int) (a, b []decimal.Wide) {
	n := min(to-from, wideRows)
	return readWide(p.left[:n], left, from), readWide(p.right[:n], right, from)
}

func readWide(out []decimal.Wide, v *vector.Vector, from int) []decimal.Wide {
	if v.Len() > 1 {
		v.ReadWide(out, from)
		return out
	}
	constant := v.Wide(0)
	for i := range out {
		out[i] = constant
	}
	return out
}

func startsLarge(v *vector.Vector) bool { return v.Len() > 0 && uint8(v.Words[0]) == vector.LargeTag }

// numericOperator computes a result on single words, then as a decimal.Wide, then with math/big. loop may be nil.
type numericOperator struct {
	loop    wordLoop
	wide    func(a, b *decimal.Wide) bool
	general twoDecimalFunc
}

func (op numericOperator) kernel(c *Call) (*vector.Vector, error) {
	out, left, right := vector.New(c.Type, c.Len), c.Args[0], c.Args[1]
	if op.loop == nil || startsLarge(left) || startsLarge(right) {
		if err := op.computeWide(c, out, 0, c.Len); err != nil {
			return nil, err
		}
		return withNulls(c, out), nil
	}
	rest := op.loop(out.Words, wordsOf(left), wordsOf(right))
	for len(rest) > 0 {
		// Rows that lie close together are unpacked together, with any between them.
		const near = 4
		n := 1
		for n < len(rest) && rest[n]-rest[n-1] <= near {
			n++
		}
		if err := op.computeWide(c, out, int(rest[0]), int(rest[n-1])+1); err != nil {
			return nil, err
		}
		rest = rest[n:]
	}
	return withNulls(c, out), nil
}

// computeWide sets the rows [from, to) of out. The results for NULLs are undefined.
func (op numericOperator) computeWide(c *Call, out *vector.Vector, from, to int) error {
	pairs := sparePairs.Get().(*widePairs)
	defer sparePairs.Put(pairs)
	const usualBytes = 24
	out.Data = slices.Grow(out.Data, usualBytes*min(to-from, wideRows))
	for first := from; first < to; first += wideRows {
		if first == from+wideRows && from == 0 {
			expected := len(out.Data) * (to - first) / wideRows
			out.Data = slices.Grow(out.Data, min(expected+expected/8, mostReserved))
		}
		a, b := pairs.read(c.Args[0], c.Args[1], first, to)
		for i := range a {
			if x, y := &a[i], &b[i]; x.Fits() && y.Fits() && op.wide(x, y) {
				out.SetWide(first+i, x)
			} else if err := op.computeAny(&row{Call: c, out: out, i: first + i}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (op numericOperator) computeAny(r *row) error {
	if r.isNull(0) || r.isNull(1) {
		return nil
	}
	if err := r.tryDecimal(op.general(r.decimal(0), r.decimal(1))); err != nil {
		return err
	}
	return r.Check()
}

func (op Comparison) compareWide(out []int64, left, right *vector.Vector) {
	pairs := sparePairs.Get().(*widePairs)
	defer sparePairs.Put(pairs)
	outcomes := [...]int64{op.holds(-1), op.holds(0), op.holds(1)}
	for first := 0; first < len(out); first += wideRows {
		a, b := pairs.read(left, right, first, len(out))
		for i := range a {
			order, ok := 0, a[i].Fits() && b[i].Fits()
			if ok {
				order, ok = a[i].Compare(&b[i])
			}
			if !ok {
				order = vector.CompareNumerics(left, min(first+i, left.Len()-1), right, min(first+i, right.Len()-1))
			}
			out[first+i] = outcomes[order+1]
		}
	}
}

// wide reads a numeric, which may not fit, without allocating.
func (r *row) wide(k int) decimal.Wide {
	v, i := r.arg(k)
	return v.Wide(i)
}

func (r *row) putWide(w *decimal.Wide) error {
	r.out.SetWide(r.i, w)
	return nil
}

// withSign is a function that only decides the sign of its argument.
func withSign(reverses func(negative bool) bool, general func(decimal.Decimal) decimal.Decimal) rowFunc {
	return func(r *row) error {
		w := r.wide(0)
		if !w.Fits() {
			return r.putDecimal(general(r.decimal(0)))
		}
		if reverses(w.Negative) {
			w.Neg()
		}
		return r.putWide(&w)
	}
}
