package expr

import "github.com/deltaloom/deltaloom/internal/expr/builtin"

// IsPure reports whether it cannot be told when, how often and on which goroutine e is evaluated for a row.
// The application's functions are not trusted to be so.
func IsPure(e *Expr) bool {
	return !contains(e, func(part *Expr) bool {
		isHosted := part.Op == OpHostCall || part.Op == OpCall && !isOperator(part.Name[:1]) && builtin.Lookup(part.Name) == nil
		return part.Volatile || isHosted
	})
}
