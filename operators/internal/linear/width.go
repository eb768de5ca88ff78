package linear

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/operators/internal/core"
)

// widthEstimator foresees how wide some expressions make rows, so that they can be given few enough at a
// time. Splitting their output would be too late, and would miss what length(repeat(s, n)) holds on its way.
type widthEstimator struct {
	exprs []*expr.Expr
	// counts holds the second argument of each repeat, lpad and rpad, unless it may not be evaluated twice.
	counts map[*expr.Expr]*expr.Compiled
}

func takesCount(e *expr.Expr) bool {
	return e.Op == expr.OpCall && len(e.Args) > 1 && slices.Contains([]string{"repeat", "lpad", "rpad", "mysql_lpad", "mysql_rpad"}, e.Name)
}

func mayBeWide(e *expr.Expr) bool {
	return e.Op == expr.OpParam && e.Type.Kind.IsBytes() || e.Op == expr.OpConst && e.Value.ValueBytes() > vector.WideValue
}

// newWidthEstimator returns nil if the values of exprs are never much wider than their input.
func newWidthEstimator(c *core.Compiler, exprs ...*expr.Expr) *widthEstimator {
	var w *widthEstimator
	for _, e := range exprs {
		expr.Walk(e, func(part *expr.Expr) bool {
			if w == nil && (takesCount(part) || part.Type.Kind.IsBytes() && slices.ContainsFunc(part.Args, mayBeWide)) {
				w = &widthEstimator{exprs, map[*expr.Expr]*expr.Compiled{}}
			}
			if takesCount(part) && !expr.IsVolatile(part.Args[1]) {
				w.counts[part] = c.Expression(part.Args[1])
			}
			return true
		})
	}
	return w
}

// PieceRows returns how many of b's rows to evaluate at once.
func (w *widthEstimator) PieceRows(env *expr.Env, b *vector.Batch) int {
	if w == nil || b.Len <= 1 {
		return b.Len
	}
	var made float64
	for _, e := range w.exprs {
		_, widest := w.rowBytes(env, b, e)
		made += widest
	}
	return int(max(vector.BatchBytes/max(made, 1), 1))
}

// rowBytes returns about how long e's value is in a row of b, and the longest that is computed on the way.
func (w *widthEstimator) rowBytes(env *expr.Env, b *vector.Batch, e *expr.Expr) (own, widest float64) {
	switch {
	case e.Op == expr.OpColumn:
		return float64(b.Cols[e.Index].ValueBytes()) / float64(b.Len), 0
	case e.Op == expr.OpConst:
		return float64(e.Value.ValueBytes()), 0
	case e.Op == expr.OpParam && e.Index < len(env.Params) && env.Params[e.Index] != nil:
		return float64(env.Params[e.Index].ValueBytes()), 0
	}
	for _, arg := range e.Args {
		argOwn, argWidest := w.rowBytes(env, b, arg)
		own, widest = own+argOwn, max(widest, argWidest)
	}
	const shortValue = 8
	switch {
	case !e.Type.Kind.IsBytes():
		return 0, widest
	case !takesCount(e):
		own = max(own, shortValue)
	case e.Name == "repeat":
		own *= w.largestCount(env, b, e)
	default:
		own = w.largestCount(env, b, e)
	}
	return own, max(widest, own)
}

func (w *widthEstimator) largestCount(env *expr.Env, b *vector.Batch, call *expr.Expr) float64 {
	const unknown = 1 << 12
	count := w.counts[call]
	if count == nil {
		return unknown
	}
	counts, err := count.Eval(env, b)
	if err != nil {
		return unknown // a CASE may keep the row that failed from the call
	}
	return float64(max(slices.Max(counts.Words), 0))
}
