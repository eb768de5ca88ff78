package sqltype

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

var (
	byName = map[string]vector.Kind{}
	byNow  = map[string]vector.Kind{}
	// bySpelling goes by what vector.Type.String gives.
	bySpelling = map[string]vector.Type{}
	byOID      = map[uint32]vector.Type{}
)

func index(d *Definition) {
	for _, name := range append([]string{d.Name}, d.Aliases...) {
		byName[name] = d.Kind
	}
	if d.Now != "" {
		byNow[d.Now] = d.Kind
	}
	scalar, list := d.Kind.Type(), vector.ArrayOf(d.Kind)
	bySpelling[scalar.String()], bySpelling[list.String()] = scalar, list
	byOID[d.Catalog.OID], byOID[d.Catalog.ArrayOID] = scalar, list
}

// CheckComparable fails for a type whose values cannot be compared.
func CheckComparable(t vector.Type) error {
	if !Of(cmp.Or(t.Elem, t.Kind)).LacksEquality {
		return nil
	}
	err := sqlerr.New(sqlerr.UndefinedFunction, "could not identify an equality operator for type %s", t)
	return sqlerr.WithHint(err, "cast it to jsonb or to text")
}

// KindNamed returns the kind that SQL calls by a name, or Unknown.
func KindNamed(name string) vector.Kind { return byName[name] }

// Lookup returns the built-in type with a name and modifiers, as in numeric(12,2).
func Lookup(name string, modifiers []int) (vector.Type, error) {
	if kind, found := byName[name]; found {
		return WithModifiers(kind.Type(), modifiers)
	}
	if kind := vector.MySQLKind(name); kind != vector.Unknown {
		return mysqlVariant(name, kind, modifiers)
	}
	refused, isMissing := missing[name]
	if !isMissing {
		err := sqlerr.New(sqlerr.UndefinedObject, "type %q does not exist", name)
		return vector.Type{}, sqlerr.Suggest(err, name, slices.Collect(maps.Keys(byName)))
	}
	return vector.Type{}, sqlerr.WithHint(sqlerr.Unsupported("type %s", name), "use %s", refused.substitute)
}

// WithModifiers applies modifiers, as SQL writes them, to a type that has none.
func WithModifiers(t vector.Type, modifiers []int) (vector.Type, error) {
	switch allowed := Of(t.Kind).Modifiers; {
	case len(modifiers) == 0:
		return t, nil
	case t.Kind == vector.Array:
		element, err := WithModifiers(t.Element(), modifiers)
		return element.ConstrainedArray(), err
	case len(modifiers) > max(allowed.Most, 1):
		return invalidModifier("type %s has too many modifiers", t)
	case allowed.Apply == nil:
		return vector.Type{}, sqlerr.New(sqlerr.SyntaxError, "type modifier is not allowed for type %s", t)
	default:
		return allowed.Apply(t.Kind, modifiers)
	}
}

func invalidModifier(format string, args ...any) (vector.Type, error) {
	return vector.Type{}, sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

// KindOfNow returns the kind as which a function such as current_date gives the time, or Unknown for another function.
func KindOfNow(function string) (vector.Kind, error) {
	for name, refused := range missing {
		if refused.now == function && function != "" {
			return vector.Unknown, sqlerr.Unsupported("%s, whose type is %s,", function, name)
		}
	}
	return byNow[function], nil
}

// Spelled undoes vector.Type.String for a built-in type.
func Spelled(spelling string) (t vector.Type, found bool) {
	before, rest, isModified := strings.Cut(spelling, "(")
	list, after, _ := strings.Cut(rest, ")")
	t, found = bySpelling[before+after]
	if !found || !isModified {
		return t, found
	}
	var modifiers []int
	for digits := range strings.SplitSeq(list, ",") {
		number, _ := strconv.Atoi(digits) // one that cannot be read makes the spellings differ
		modifiers = append(modifiers, number)
	}
	t, err := WithModifiers(t, modifiers)
	return t, err == nil && t.String() == spelling
}

// WithOID returns the built-in type that has an object id.
func WithOID(oid uint32) (t vector.Type, found bool) {
	t, found = byOID[oid]
	return t, found
}

// OID returns a type's object id.
func OID(t vector.Type) uint32 {
	switch isArray := t.Kind == vector.Array; {
	case t.User != nil && isArray:
		return t.User.ArrayOID
	case t.User != nil:
		return t.User.OID
	case isArray:
		return Of(t.Elem).Catalog.ArrayOID
	}
	return Of(t.Kind).Catalog.OID
}

// typmodHeader is what PostgreSQL adds to the modifiers of varchar and numeric.
const typmodHeader = 4

// Typmod returns a type's modifiers as PostgreSQL packs them, or -1 if it has none.
func Typmod(t vector.Type) int32 {
	switch {
	case t.Precision == 0, t.IsMySQL() && t.Kind != vector.Varchar:
		return -1
	case t.Kind == vector.Array:
		return Typmod(t.Element())
	}
	return Of(t.Kind).Modifiers.Pack(t)
}

// WithTypmod undoes Typmod. It ignores a typmod that the kind cannot have.
func WithTypmod(kind vector.Kind, typmod int32) vector.Type {
	if unpack := Of(kind).Modifiers.Unpack; unpack != nil && typmod >= 0 {
		if t, err := WithModifiers(kind.Type(), unpack(typmod)); err == nil {
			return t
		}
	}
	return kind.Type()
}
