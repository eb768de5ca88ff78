package expr

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/collation"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// A collation is part of a string's type. Operands that are compared are cast to the same one, and a function's
// result has that of its arguments. One that COLLATE names wins, and otherwise the strongest.

// Collate is e COLLATE name.
func Collate(e *Expr, name string) (*Expr, error) {
	to := e.Type
	if to.Kind == vector.Unknown || to.Kind == vector.Char {
		to = textType
	}
	to, err := sqltype.Collate(to, name)
	if err != nil {
		return nil, err
	}
	if e.Type.Kind == vector.Unknown && !to.IsCollated() {
		to = e.Type // It may yet be of any type that has strings.
	}
	if e, err = Cast(e, to, Explicit); err != nil {
		return nil, err
	}
	named := *e
	named.namesCollation = true
	return &named, nil
}

// NamedCollation returns the collation that COLLATE has given to one of exprs, or to an operand of one.
func NamedCollation(exprs ...*Expr) (id collation.ID, found bool) {
	for _, e := range exprs {
		if e.namesCollation {
			return e.Type.Collation(), true
		}
	}
	return id, false
}

func collationOf(exprs ...*Expr) collation.ID {
	id, found := NamedCollation(exprs...)
	for i := 0; i < len(exprs) && !found; i++ {
		id = collation.Stronger(id, exprs[i].Type.Collation())
	}
	return id
}

// CollatedLike returns t, with the collation of exprs if it has strings.
func CollatedLike(t vector.Type, exprs ...*Expr) vector.Type {
	if !t.HasStrings() {
		return t
	}
	return t.Collated(collationOf(exprs...))
}

// derivingCollation gives a new node the collation of its operands.
func derivingCollation(e *Expr, operands ...*Expr) *Expr {
	if e.Type.HasStrings() {
		e.Type = CollatedLike(e.Type, operands...)
		_, e.namesCollation = NamedCollation(operands...)
	}
	return e
}

// likeOperands returns a text and a pattern that LIKE can match by their bytes.
func likeOperands(args []*Expr) ([]*Expr, error) {
	id := collationOf(args...)
	isString := func(e *Expr) bool { return CanCast(e.Type, textType, Implicit) }
	if id == collation.Bytes || id == collation.Bin || !all(args, isString) {
		return args, nil
	}
	args = slices.Clone(args)
	for i, name := range []string{"collation_fold", "collation_fold_pattern"} {
		arg, err := Cast(args[i], textType.Collated(id), Implicit)
		if err == nil {
			args[i], err = ordinaryCall(name, []*Expr{arg}, nil)
		}
		if err != nil {
			return nil, err
		}
	}
	return args, nil
}

// Spelling returns e as a value that compares by its bytes.
func Spelling(e *Expr) *Expr {
	if !e.Type.IsCollated() {
		return e
	} else if !e.Type.HasStrings() {
		return asWritten(e)
	}
	return &Expr{Op: OpCast, Type: e.Type.Unconstrained().Collated(collation.Bytes), Args: []*Expr{e}}
}

// SeesSpelling reports whether e can tell apart values of a column that its collation finds equal.
// If so, it does not hold alike for all the rows of a group or a partition.
func SeesSpelling(e *Expr) bool {
	if e.Op == OpColumn {
		return e.Type.IsCollated()
	}
	return slices.ContainsFunc(e.Args, func(arg *Expr) bool { return (arg.Op != OpColumn || !OnlyCompares(e)) && SeesSpelling(arg) })
}

// OnlyCompares reports whether the node itself gives the same for operands that are equal.
func OnlyCompares(e *Expr) bool {
	return e.Op == OpIn || e.Op == OpCall && slices.Contains(comparing, e.Name)
}

var comparing = []string{"=", "<>", "<", "<=", ">", ">=", "is_distinct_from", "is_not_distinct_from", "is_null", "is_not_null"}
