package logical

import (
	"hash/maphash"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
)

// Names of calls.
const (
	// NotDistinct is the equality that matches NULL with NULL.
	NotDistinct = "is_not_distinct_from"
)

// Opposite gives each comparison's negation.
var Opposite = map[string]string{"=": "<>", "<>": "=", "<": ">=", ">=": "<", ">": "<=", "<=": ">"}

// IsCall reports whether e calls name.
func IsCall(e *expr.Expr, name string) bool { return e.Op == expr.OpCall && e.Name == name }

// IsComparison reports whether e is one of = <> < <= > >=.
func IsComparison(e *expr.Expr) bool { return e.Op == expr.OpCall && Opposite[e.Name] != "" }

// IsNullConst reports whether e is the constant NULL.
func IsNullConst(e *expr.Expr) bool { return e.Op == expr.OpConst && e.Value.IsNull(0) }

// IsNever reports whether e is a constant that is not true.
func IsNever(e *expr.Expr) bool { return e.Op == expr.OpConst && !expr.IsTrue(e) }

// IsMovable reports whether e may be evaluated on other rows than the query says.
// A part like now() - $1 does not hold it back: no row can be the cause of its failing.
func IsMovable(e *expr.Expr) bool {
	if expr.IsVolatile(e) {
		return false
	}
	return !expr.CanFail(e) || !expr.CanFail(expr.Rewrite(e, func(e *expr.Expr) *expr.Expr {
		isParam := func(arg *expr.Expr) bool { return arg.Op == expr.OpParam }
		isFixed := func(arg *expr.Expr) bool { return arg.Op == expr.OpParam || arg.Op == expr.OpConst }
		if expr.IsClock(e) || slices.ContainsFunc(e.Args, isParam) && All(e.Args, isFixed) {
			return expr.Param(0, e.Type)
		}
		return e
	}))
}

// BigInt returns a bigint constant.
func BigInt(value int64) *expr.Expr { return expr.Int(value, vector.Int8) }

// When returns value where cond is true, and NULL elsewhere.
func When(cond, value *expr.Expr) *expr.Expr {
	if expr.IsTrue(cond) {
		return value
	}
	return &expr.Expr{Op: expr.OpCase, Type: value.Type, Args: []*expr.Expr{cond, value, expr.Null(value.Type)}}
}

// WithArgs returns e over other arguments of the same types.
func WithArgs(e *expr.Expr, args []*expr.Expr) *expr.Expr {
	if slices.Equal(e.Args, args) {
		return e
	}
	copied := *e
	copied.Args = args
	return &copied
}

// Replace returns e with the columns in values replaced by their expressions.
func Replace(e *expr.Expr, values map[ID]*expr.Expr) *expr.Expr {
	if len(values) == 0 {
		return e
	}
	return expr.Rewrite(e, func(e *expr.Expr) *expr.Expr {
		if e.Op == expr.OpColumn && values[e.Index] != nil {
			return values[e.Index]
		}
		return e
	})
}

// Definitions pairs columns with their values, for Replace.
func Definitions(ids []ID, exprs []*expr.Expr) map[ID]*expr.Expr {
	values := make(map[ID]*expr.Expr, len(ids))
	for i, id := range ids {
		values[id] = exprs[i]
	}
	return values
}

// Equality is a conjunct that could be a join key.
type Equality struct {
	Left, Right *expr.Expr
	NullsMatch  bool
}

// AsEquality takes e apart if it equates two values of compatible types.
func AsEquality(e *expr.Expr) (Equality, bool) {
	nullsMatch := IsCall(e, NotDistinct)
	if !nullsMatch && !IsCall(e, "=") || !plan.KeyCompatible(e.Args[0].Type, e.Args[1].Type) || expr.IsVolatile(e) {
		return Equality{}, false
	}
	return Equality{Left: e.Args[0], Right: e.Args[1], NullsMatch: nullsMatch}, true
}

// Flipped returns the equality with its sides swapped.
func (q Equality) Flipped() Equality {
	return Equality{Left: q.Right, Right: q.Left, NullsMatch: q.NullsMatch}
}

// Across returns e as an equality whose Left reads only left and whose Right reads only right.
func Across(e *expr.Expr, left, right Set) (Equality, bool) {
	equality, ok := AsEquality(e)
	if !ok {
		return equality, false
	}
	first, second := Reads(equality.Left), Reads(equality.Right)
	switch {
	case first.IsEmpty() || second.IsEmpty():
		return equality, false
	case first.Within(left) && second.Within(right):
		return equality, true
	}
	return equality.Flipped(), first.Within(right) && second.Within(left)
}

// ExprList is a list of expressions that finds one in constant time.
type ExprList struct {
	Exprs     []*expr.Expr
	positions map[uint64][]int
}

// Below this length, searching is faster than hashing.
const shortList = 8

// Find returns the position of an expression equal to e, or -1.
func (l *ExprList) Find(e *expr.Expr) int {
	return l.find(e, expr.Equal)
}

func (l *ExprList) find(e *expr.Expr, same func(a, b *expr.Expr) bool) int {
	if l.positions == nil {
		return slices.IndexFunc(l.Exprs, func(other *expr.Expr) bool { return same(e, other) })
	}
	for _, position := range l.positions[hash(e, hashedDepth)] {
		if same(e, l.Exprs[position]) {
			return position
		}
	}
	return -1
}

// Add returns the position of e, which it appends unless the list has it. Two
// calls of a volatile function are different, however they are written.
func (l *ExprList) Add(e *expr.Expr) (position int, isNew bool) {
	position = l.find(e, func(a, b *expr.Expr) bool { return a == b || expr.Equal(a, b) && !expr.IsVolatile(a) })
	if position >= 0 {
		return position, false
	}
	l.Exprs = append(l.Exprs, e)
	position = len(l.Exprs) - 1
	if len(l.Exprs) > shortList {
		unhashed := position
		if l.positions == nil {
			l.positions, unhashed = map[uint64][]int{}, 0
		}
		for i := unhashed; i <= position; i++ {
			sum := hash(l.Exprs[i], hashedDepth)
			l.positions[sum] = append(l.positions[sum], i)
		}
	}
	return position, true
}

// Hashing stops at this depth so that looking up every part of a deep expression stays linear.
const hashedDepth = 6

var seed = maphash.MakeSeed()

func hash(e *expr.Expr, depth int) uint64 {
	sum := maphash.String(seed, e.Name) + uint64(e.Index)
	if e.Op == expr.OpConst {
		sum += maphash.Bytes(seed, e.Value.Identity(nil, 0))
	}
	if depth > 0 {
		for _, arg := range e.Args {
			sum = 31*sum + hash(arg, depth-1)
		}
	}
	return sum
}

// Conjuncts splits exprs at AND, and leaves out true and repeats.
func Conjuncts(exprs ...*expr.Expr) []*expr.Expr {
	var list ExprList
	for _, e := range exprs {
		for _, conjunct := range expr.Conjuncts(e) {
			list.Add(conjunct)
		}
	}
	return list.Exprs
}

// Negate returns NOT e, with the negation moved inwards.
func Negate(e *expr.Expr) *expr.Expr {
	switch {
	case IsCall(e, "not"):
		return e.Args[0]
	case e.Op == expr.OpAnd:
		return expr.Or(Each(e.Args, Negate)...)
	case e.Op == expr.OpOr:
		return expr.And(Each(e.Args, Negate)...)
	case IsNullConst(e):
		return e
	case e.Op == expr.OpConst:
		return expr.Bool(!expr.IsTrue(e))
	case IsComparison(e):
		opposite := *e
		opposite.Name = Opposite[e.Name]
		return &opposite
	case IsCall(e, "is_null"):
		return expr.IsNotNull(e.Args[0])
	case IsCall(e, "is_not_null"):
		return expr.IsNull(e.Args[0])
	}
	return expr.Not(e)
}

// AsCondition simplifies e for a place where NULL has the effect of false.
func AsCondition(e *expr.Expr) *expr.Expr {
	if IsCall(e, "not") {
		if negated := Negate(e.Args[0]); !IsCall(negated, "not") {
			return AsCondition(negated)
		}
	}
	switch {
	case IsNullConst(e):
		return expr.Bool(false)
	case IsCall(e, "is_true"):
		return AsCondition(e.Args[0])
	case e.Op == expr.OpAnd:
		args := Each(e.Args, AsCondition)
		if slices.ContainsFunc(args, IsNever) {
			return expr.Bool(false)
		}
		return expr.And(slices.DeleteFunc(args, expr.IsTrue)...)
	case e.Op == expr.OpOr:
		args := slices.DeleteFunc(Each(e.Args, AsCondition), IsNever)
		if len(args) == 0 {
			return expr.Bool(false)
		}
		if slices.ContainsFunc(args, expr.IsTrue) {
			return expr.Bool(true)
		}
		return expr.Or(args...)
	}
	return e
}

// IsNotNull reports whether e is never NULL, given columns that never are.
func IsNotNull(e *expr.Expr, notNull Set) bool {
	holds := func(arg *expr.Expr) bool { return IsNotNull(arg, notNull) }
	switch e.Op {
	case expr.OpColumn:
		return notNull.Has(e.Index)
	case expr.OpConst:
		return !e.Value.IsNull(0)
	case expr.OpCoalesce:
		return slices.ContainsFunc(e.Args, holds)
	case expr.OpCast:
		// An infinite timestamp has no time of day.
		return e.Args[0].Type.Kind != vector.JSONB && e.Type.Kind != vector.Time && holds(e.Args[0])
	case expr.OpAnd, expr.OpOr:
		return All(e.Args, holds)
	case expr.OpCall:
		switch e.Name {
		case "is_null", "is_not_null", NotDistinct:
			return true
		case "=", "<>", "<", "<=", ">", ">=", "+", "-", "*", "not":
			return All(e.Args, holds)
		}
	}
	return false
}

// All reports whether test holds for every item.
func All[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}

// Partition splits items, in order, into those that pass test and the rest.
func Partition[T any](items []T, test func(T) bool) (passed, rest []T) {
	for _, item := range items {
		if test(item) {
			passed = append(passed, item)
		} else {
			rest = append(rest, item)
		}
	}
	return passed, rest
}
