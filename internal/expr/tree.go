package expr

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// Equal reports whether two expressions are written the same. Either may be nil.
func Equal(a, b *Expr) bool {
	if a == b || a == nil || b == nil {
		return a == b
	}
	return a.Op == b.Op && a.Type == b.Type && a.Name == b.Name && a.Index == b.Index &&
		(a.Op != OpConst || vector.Identical(a.Value, 0, b.Value, 0)) && slices.EqualFunc(a.Args, b.Args, Equal)
}

// Walk visits e, which may be nil, and then its arguments unless visit returns false.
func Walk(e *Expr, visit func(*Expr) bool) {
	if e != nil && visit(e) {
		for _, arg := range e.Args {
			Walk(arg, visit)
		}
	}
}

func contains(e *Expr, test func(*Expr) bool) (found bool) {
	Walk(e, func(part *Expr) bool {
		found = found || test(part)
		return !found
	})
	return found
}

// Rewrite replaces each node of e, arguments first, with what change returns for it.
func Rewrite(e *Expr, change func(*Expr) *Expr) *Expr {
	if e == nil {
		return nil
	}
	out := e
	for i, arg := range e.Args {
		rewritten := Rewrite(arg, change)
		if rewritten == arg {
			continue
		}
		if out == e {
			out = e.withArgs(slices.Clone(e.Args))
		}
		out.Args[i] = rewritten
	}
	return change(out)
}

func (e *Expr) withArgs(args []*Expr) *Expr {
	out := *e
	out.Args = args
	return &out
}

// Remap moves each column that e reads to another position.
func Remap(e *Expr, position func(int) int) *Expr {
	return Rewrite(e, func(part *Expr) *Expr {
		if part.Op != OpColumn {
			return part
		}
		return Column(position(part.Index), part.Type)
	})
}

// Substitute replaces each column that e reads with the expression at its position.
func Substitute(e *Expr, columns []*Expr) *Expr {
	return Rewrite(e, func(part *Expr) *Expr {
		if part.Op != OpColumn {
			return part
		}
		return columns[part.Index]
	})
}

// Columns returns the positions that e reads, each once and in order.
func Columns(e *Expr) (positions []int) {
	Walk(e, func(part *Expr) bool {
		if part.Op == OpColumn {
			positions = append(positions, part.Index)
		}
		return true
	})
	slices.Sort(positions)
	return slices.Compact(positions)
}

// Conjuncts returns the conditions that e is the AND of: none if it is nil or true.
func Conjuncts(e *Expr) (conjuncts []*Expr) {
	Walk(e, func(part *Expr) bool {
		if part.Op != OpAnd && !IsTrue(part) {
			conjuncts = append(conjuncts, part)
		}
		return part.Op == OpAnd
	})
	return conjuncts
}
