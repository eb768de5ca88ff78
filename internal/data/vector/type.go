package vector

import (
	"fmt"
	"strings"
)

// Type is a SQL type. Types are comparable with ==.
type Type struct {
	Kind Kind
	// Elem is the kind of an array's elements. Arrays have the modifiers of their elements, and each value has its own Shape.
	Elem Kind `json:",omitempty"`
	// Scale is s in numeric(p,s). Other kinds keep their collation and their variant here.
	Scale int16 `json:",omitempty"`
	// Precision is p in numeric(p,s) and n in varchar(n), or 0 if unconstrained.
	// For the digits of a second, as in timestamp(p), it is p+1.
	Precision int32 `json:",omitempty"`
	// User is the definition of the type, or of its elements, if a user made that.
	User *UserType `json:",omitempty"`
}

// Type returns the kind's unconstrained type.
func (k Kind) Type() Type { return Type{Kind: k} }

// ArrayOf returns the type of arrays of a built-in kind.
func ArrayOf(elem Kind) Type { return Type{Kind: Array, Elem: elem} }

// Array returns the type of arrays of t. Their elements have no modifiers.
func (t Type) Array() Type { return t.Unconstrained().ConstrainedArray() }

// ConstrainedArray is Array with elements that are held to t's modifiers, as in varchar(3)[].
func (t Type) ConstrainedArray() Type {
	t.Kind, t.Elem = Array, t.Kind
	return t
}

// Element returns the type of an array's elements, or Unknown if t is no array.
func (t Type) Element() Type {
	if t.Kind != Array {
		return Type{}
	}
	t.Kind, t.Elem = t.Elem, Unknown
	return t
}

// Unconstrained returns t without its modifiers. A collation is none.
func (t Type) Unconstrained() Type {
	return Type{Kind: t.Kind, Elem: t.Elem, Scale: int16(t.Collation()), User: t.User}
}

// HasOneSpelling reports whether equal values of the type are also identical,
// unlike -0 and 0, 1.0 and 1.00, '1 day' and '24 hours', or 'a' and 'A' under a collation.
func (t Type) HasOneSpelling() bool {
	switch t.Kind {
	case Numeric, Char:
		return t.Precision != 0
	case Array:
		return t.Element().HasOneSpelling()
	}
	return t.Kind.IsWord() || t.Kind.IsPlainBytes() && !t.IsCollated()
}

// String returns PostgreSQL's name for the type.
func (t Type) String() string {
	name := kinds[t.Kind].name
	switch {
	case t.Kind == Array:
		return t.Element().String() + "[]"
	case t.IsInline():
		return Text.Type().String()
	case t.User != nil:
		return t.User.SQLName
	case t.Precision == 0, t.IsMySQL() && t.Kind != Varchar:
		return name
	case t.Kind == Numeric:
		return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
	case strings.HasSuffix(name, " time zone"):
		first, rest, _ := strings.Cut(name, " ")
		return fmt.Sprintf("%s(%d) %s", first, t.Precision-1, rest)
	}
	return fmt.Sprintf("%s(%d)", name, t.Precision)
}
