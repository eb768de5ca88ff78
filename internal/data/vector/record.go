package vector

import (
	"encoding/binary"
	"iter"

	"github.com/deltaloom/deltaloom/internal/data/collation"
)

// A record describes itself, so its type has no modifiers. Each field is its name, its kind, that of its
// elements, its collation and its identity. A value of a user's type is followed by its text, as no catalog is at hand.

// Field is one part of a record. Each of its vectors has one value.
type Field struct {
	Name string
	// Value is what the field is compared by, and Shown what is written for it.
	Value, Shown *Vector
}

// AppendField appends v[i] to a record. labels is that value as text, or as an array of it, if its type is a user's.
func AppendField(dst []byte, name string, v *Vector, i int, labels *Vector) []byte {
	dst = append(binary.AppendUvarint(dst, uint64(len(name))), name...)
	dst = v.Identity(append(dst, byte(v.Type.Kind), byte(v.Type.Elem), byte(v.Type.Collation())), i)
	if labels != nil {
		dst = labels.Identity(dst, i)
	}
	return dst
}

// LabelType returns the type in which a record shows a value of type t, and whether that is another.
func LabelType(t Type) (_ Type, differs bool) {
	if t.Elem == Enum {
		return ArrayOf(Text), true
	}
	return Text.Type(), t.Kind == Enum
}

// Fields yields the fields of value i of a record vector, with their positions.
func (v *Vector) Fields(i int) iter.Seq2[int, Field] {
	return func(yield func(int, Field) bool) {
		for position, rest := 0, v.Bytes(i); len(rest) > 0; position++ {
			length, n := binary.Uvarint(rest)
			field := Field{Name: string(rest[n:][:length])}
			rest = rest[n+int(length):]
			t := Type{Kind: Kind(rest[0]), Elem: Kind(rest[1])}.Collated(collation.ID(rest[2]))
			field.Value = WithCapacity(t, 1)
			rest, field.Shown = field.Value.AppendIdentity(rest[3:]), field.Value
			if shown, differs := LabelType(t); differs {
				field.Shown = WithCapacity(shown, 1)
				rest = field.Shown.AppendIdentity(rest)
			}
			if !yield(position, field) {
				return
			}
		}
	}
}
