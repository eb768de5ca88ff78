package expr

import (
	"maps"
	"slices"

	"github.com/deltaloom/deltaloom/internal/decimal"
	"github.com/deltaloom/deltaloom/internal/expr/builtin"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
)

var kindsByName = map[string]vector.Kind{
	"bool": vector.Bool, "boolean": vector.Bool, "int2": vector.Int2, "smallint": vector.Int2,
	"int4": vector.Int4, "int": vector.Int4, "integer": vector.Int4, "int8": vector.Int8, "bigint": vector.Int8,
	"float4": vector.Float4, "real": vector.Float4, "float8": vector.Float8, "double precision": vector.Float8,
	"numeric": vector.Numeric, "decimal": vector.Numeric, "text": vector.Text, "varchar": vector.Varchar,
	"bytea": vector.Bytea, "date": vector.Date, "timestamp": vector.Timestamp, "timestamptz": vector.TimestampTZ,
	"interval": vector.Interval, "uuid": vector.UUID, "jsonb": vector.JSONB,
}

// substitutes names what to use for PostgreSQL's types that are not implemented.
var substitutes = map[string]string{
	"bpchar": "varchar", "char": "varchar", "name": "text", "json": "jsonb", "time": "interval", "timetz": "timestamptz",
	"money": "numeric", "bit": "bytea", "varbit": "bytea", "inet": "text", "cidr": "text", "macaddr": "text",
	"xml": "text", "oid": "bigint",
}

// ErrJSONObject refuses json_build_object.
var ErrJSONObject = sqlerr.WithHint(sqlerr.Unsupported("json_build_object, whose type is json,"), "use jsonb_build_object")

// LookupType returns the type with a name and modifiers, as in numeric(12,2).
func LookupType(name string, modifiers []int) (vector.Type, error) {
	kind, ok := kindsByName[name]
	if substitute, refused := substitutes[name]; refused {
		if name == "bpchar" {
			name = "character"
		}
		return vector.Type{}, sqlerr.WithHint(sqlerr.Unsupported("type %s", name), "use %s", substitute)
	}
	if !ok {
		err := sqlerr.New(sqlerr.UndefinedObject, "type %q does not exist", name)
		return vector.Type{}, sqlerr.Suggest(err, name, slices.Collect(maps.Keys(kindsByName)))
	}
	if len(modifiers) == 0 {
		return kind.Type(), nil
	}
	return modified(kind, modifiers)
}

func modified(kind vector.Kind, modifiers []int) (vector.Type, error) {
	const longestVarchar, widestNumeric, secondDigits = 10 << 20, 1000, 6
	invalid := func(format string, args ...any) (vector.Type, error) {
		return vector.Type{}, sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
	}
	size, scale := modifiers[0], 0
	if kind == vector.Numeric && len(modifiers) == 2 {
		scale = modifiers[1]
	} else if len(modifiers) > 1 {
		return invalid("type %s has too many modifiers", kind.Type())
	}
	switch kind {
	case vector.Numeric:
		if size < 1 || size > widestNumeric || scale < -widestNumeric || scale > widestNumeric {
			return invalid("numeric precision must be between 1 and %d, and scale between -%[1]d and %[1]d", widestNumeric)
		}
		if size > decimal.MaxDigits {
			return vector.Type{}, sqlerr.Unsupported("a numeric precision above %d", decimal.MaxDigits)
		}
	case vector.Varchar:
		if size < 1 || size > longestVarchar {
			return invalid("length for type varchar must be between 1 and %d", longestVarchar)
		}
	case vector.Timestamp, vector.TimestampTZ:
		if size < 0 {
			return invalid("timestamp precision must not be negative")
		}
		size = min(size, secondDigits) + 1
	case vector.Interval:
		if size < secondDigits {
			return vector.Type{}, sqlerr.Unsupported("an interval precision below %d", secondDigits)
		}
		size = 0
	default:
		return vector.Type{}, sqlerr.New(sqlerr.SyntaxError, "type modifier is not allowed for type %s", kind.Type())
	}
	return vector.Type{Kind: kind, Precision: int32(size), Scale: int16(scale)}, nil
}

func unconstrained(t vector.Type) vector.Type { return vector.Type{Kind: t.Kind, Elem: t.Elem} }

func typesOf(exprs []*Expr) []vector.Type {
	types := make([]vector.Type, len(exprs))
	for i, e := range exprs {
		types[i] = e.Type
	}
	return types
}

// preferred returns the kind that stands for k's category, and wins ties within it.
func preferred(k vector.Kind) vector.Kind {
	switch {
	case builtin.IsNumber(k):
		return vector.Float8
	case builtin.IsTime(k):
		return vector.TimestampTZ
	case k.IsString():
		return vector.Text
	}
	return k
}

// compatible reports whether kernels compare the two types without a cast.
func compatible(a, b vector.Type) bool {
	x, y := a.Kind, b.Kind
	return x == y && a.Elem == b.Elem || x.IsInteger() && y.IsInteger() || x.IsFloat() && y.IsFloat() || x.IsString() && y.IsString()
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
		case preferred(t.Kind) != preferred(common.Kind) || preferred(t.Elem) != preferred(common.Elem):
			return vector.Type{}, mismatch(construct, unconstrained(common), unconstrained(t))
		case !CanCast(t, common, Implicit):
			common = t
		}
	}
	if common.Kind == vector.Unknown {
		return textType, nil
	}
	if slices.ContainsFunc(types, func(t vector.Type) bool { return t != common }) {
		return unconstrained(common), nil
	}
	return common, nil
}

// mismatch has another code for types that PostgreSQL puts in one category but cannot convert.
func mismatch(construct string, a, b vector.Type) error {
	code, miscellaneous := sqlerr.DatatypeMismatch, []vector.Kind{vector.Bytea, vector.UUID, vector.JSONB}
	if a.Kind == b.Kind || slices.Contains(miscellaneous, a.Kind) && slices.Contains(miscellaneous, b.Kind) {
		code = sqlerr.CannotCoerce
	}
	return sqlerr.New(code, "%s types %s and %s cannot be matched", construct, a, b)
}

// Unify casts each of exprs to their CommonType.
func Unify(construct string, exprs []*Expr) ([]*Expr, error) {
	common, err := CommonType(construct, typesOf(exprs)...)
	unified := make([]*Expr, len(exprs))
	for i := 0; i < len(exprs) && err == nil; i++ {
		unified[i], err = Cast(exprs[i], common, Implicit)
	}
	if err != nil {
		return nil, err
	}
	return unified, nil
}

// CheckCollation refuses a collation that does not order by bytes.
func CheckCollation(name string) error {
	if !slices.Contains([]string{"C", "POSIX", "default", "ucs_basic"}, name) {
		return sqlerr.Unsupported("collation %q", name)
	}
	return nil
}
