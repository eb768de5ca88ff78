package expr

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/expr/builtin"
)

// largestFolded is the most bytes that a computed constant adds to a plan.
const largestFolded = 1 << 20

// Fold computes the parts of e that are the same for every row and every run.
// It reads only the zone from env, and if env is nil leaves what depends on that.
// It also leaves whatever fails, to fail if a row reaches it.
func Fold(e *Expr, env *Env) *Expr {
	return Rewrite(e, func(part *Expr) *Expr {
		switch part.Op {
		case OpColumn, OpConst, OpParam, OpHostCall:
			return part
		case OpAnd, OpOr:
			part = foldLogical(part)
		case OpCase:
			return foldCase(part)
		case OpCoalesce:
			return foldCoalesce(part)
		case OpCall:
			if part.Volatile || IsClock(part) || builtin.Lookup(part.Name) == nil {
				return part
			}
		}
		if len(part.Args) == 0 && part.Op != OpCall || !all(part.Args, isConst) || env == nil && readsZone(part) {
			return part
		}
		if hidesUserType(part) {
			return part
		}
		value, err := Evaluate(part, env)
		if err != nil || len(value.Data) > largestFolded {
			return part
		}
		return Const(value)
	})
}

func isConst(e *Expr) bool { return e.Op == OpConst }

func foldLogical(e *Expr) *Expr {
	decisive := e.Op == OpOr
	if slices.ContainsFunc(e.Args, func(arg *Expr) bool { return isBool(arg, decisive) }) {
		return Bool(decisive)
	}
	return logical(e.Op, e.Args)
}

func foldCase(e *Expr) *Expr {
	var args []*Expr
	arms := e.Args
	for ; len(arms) > 1 && !IsTrue(arms[0]); arms = arms[2:] {
		if !isConst(arms[0]) {
			args = append(args, arms[0], arms[1])
		}
	}
	otherwise := arms[min(1, len(arms)-1)]
	if len(args) == 0 {
		return otherwise
	}
	return e.withArgs(append(args, otherwise))
}

func foldCoalesce(e *Expr) *Expr {
	args := slices.DeleteFunc(slices.Clone(e.Args), isNullConst)
	if last := slices.IndexFunc(args, isConst); last >= 0 {
		args = args[:last+1]
	}
	switch len(args) {
	case 0:
		return Null(e.Type)
	case 1:
		return args[0]
	}
	return e.withArgs(args)
}
