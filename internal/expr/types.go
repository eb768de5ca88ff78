package expr

import (
	"cmp"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/collation"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

func typesOf(exprs []*Expr) []vector.Type {
	types := make([]vector.Type, len(exprs))
	for i, e := range exprs {
		types[i] = e.Type
	}
	return types
}

// preferred returns the kind that stands for k's family, and wins ties within it.
func preferred(k vector.Kind) vector.Kind { return cmp.Or(sqltype.Of(k).Family, k) }

// areRelated reports whether two types, or their elements, are in one family.
func areRelated(a, b vector.Type) bool {
	return preferred(a.Kind) == preferred(b.Kind) && preferred(a.Elem) == preferred(b.Elem) && a.UserID() == b.UserID()
}

// compatible reports whether kernels compare the two types without a cast.
func compatible(a, b vector.Type) bool {
	x, y := a.Kind, b.Kind
	return a.Unconstrained().Same(b.Unconstrained()) || x.IsInteger() && y.IsInteger() || x.IsFloat() && y.IsFloat() ||
		x.IsString() && y.IsString() && a.Collation() == b.Collation()
}

// CommonType returns the type that the branches of a construct such as UNION or
// CASE are cast to. It has modifiers only if all of types have the same ones.
func CommonType(construct string, types ...vector.Type) (vector.Type, error) {
	var common vector.Type
	for _, t := range types {
		switch {
		case t.Kind == vector.Unknown:
		case common.Kind == vector.Unknown:
			common = t
		case !areRelated(t, common):
			return vector.Type{}, mismatch(construct, common.Unconstrained(), t.Unconstrained())
		case !CanCast(t, common, Implicit):
			common = t
		}
	}
	if common.Kind == vector.Unknown {
		return textType, nil
	}
	for i := 0; i < len(types) && common.HasStrings(); i++ {
		common = common.Collated(collation.Stronger(common.Collation(), types[i].Collation()))
	}
	if slices.ContainsFunc(types, func(t vector.Type) bool { return t != common }) {
		return common.Unconstrained(), nil
	}
	return common, nil
}

// mismatch has another code for types that PostgreSQL puts in one category but cannot convert.
func mismatch(construct string, a, b vector.Type) error {
	code := sqlerr.DatatypeMismatch
	if sqltype.Of(a.Kind).Catalog.Category == sqltype.Of(b.Kind).Catalog.Category {
		code = sqlerr.CannotCoerce
	}
	return sqlerr.New(code, "%s types %s and %s cannot be matched", construct, a, b)
}

// CommonTypeOf is CommonType for values, of which one may name the collation.
func CommonTypeOf(construct string, exprs ...*Expr) (vector.Type, error) {
	common, err := CommonType(construct, typesOf(exprs)...)
	return CollatedLike(common, exprs...), err
}

// Unify casts each of exprs to their CommonType.
func Unify(construct string, exprs []*Expr) ([]*Expr, error) {
	common, err := CommonTypeOf(construct, exprs...)
	unified := make([]*Expr, len(exprs))
	for i := 0; i < len(exprs) && err == nil; i++ {
		unified[i], err = Cast(exprs[i], common, Implicit)
	}
	if err != nil {
		return nil, err
	}
	return unified, nil
}
