package floatmath

import "math"

// pair is the unevaluated sum of a float and a much smaller one.
type pair struct{ hi, lo float64 }

// The conversions of products to float64 stop the compiler fusing them with a sum.

func sum(a, b float64) pair {
	hi := a + b
	fromB := hi - a
	return pair{hi, (a - (hi - fromB)) + (b - fromB)}
}

func product(a, b float64) pair {
	hi := float64(a * b)
	return pair{hi, math.FMA(a, b, -hi)}
}

func (p pair) neg() pair { return pair{-p.hi, -p.lo} }

func (p pair) add(q pair) pair {
	s := sum(p.hi, q.hi)
	return sum(s.hi, s.lo+p.lo+q.lo)
}

func (p pair) mul(q pair) pair {
	m := product(p.hi, q.hi)
	return sum(m.hi, m.lo+float64(p.hi*q.lo)+float64(p.lo*q.hi))
}

func (p pair) div(q pair) pair {
	first := p.hi / q.hi
	return sum(first, p.add(q.mul(pair{-first, 0})).hi/q.hi)
}

func (p pair) sqrt() pair {
	root := math.Sqrt(p.hi)
	if root == 0 {
		return pair{}
	}
	return sum(root, p.add(product(root, -root)).hi/(2*root))
}

var one = pair{1, 0}

// inverseFactorials holds 1/n!.
var inverseFactorials = func() (terms [26]pair) {
	terms[0] = one
	for n := 1; n < len(terms); n++ {
		terms[n] = terms[n-1].div(pair{float64(n), 0})
	}
	return terms
}()

// series sums x^k / (first + k*stride)! up to the factorial of last.
func series(x pair, first, stride, last int) (total pair) {
	for n := last; n >= first; n -= stride {
		total = total.mul(x).add(inverseFactorials[n])
	}
	return total
}
