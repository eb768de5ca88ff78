// Package pgvalue has what PostgreSQL's protocol needs to know of types and
// values: each type's object id, and each value's binary form.
//
// The binary form of a value never depends on a setting. Reading one checks it as
// reading its text would, and no input makes that panic.
package pgvalue

import (
	"strconv"
	"strings"

	"github.com/deltaloom/deltaloom/internal/vector"
)

// variable is the size of a type whose values differ in length.
const variable = -1

var kinds = map[vector.Kind]struct {
	oid, arrayOID uint32
	size          int16
}{
	vector.Bool:        {16, 1000, 1},
	vector.Int2:        {21, 1005, 2},
	vector.Int4:        {23, 1007, 4},
	vector.Int8:        {20, 1016, 8},
	vector.Float4:      {700, 1021, 4},
	vector.Float8:      {701, 1022, 8},
	vector.Numeric:     {1700, 1231, variable},
	vector.Text:        {25, 1009, variable},
	vector.Varchar:     {1043, 1015, variable},
	vector.Bytea:       {17, 1001, variable},
	vector.Date:        {1082, 1182, 4},
	vector.Timestamp:   {1114, 1115, 8},
	vector.TimestampTZ: {1184, 1185, 8},
	vector.Interval:    {1186, 1187, 16},
	vector.UUID:        {2950, 2951, 16},
	vector.JSONB:       {3802, 3807, variable},
}

var byName, byOID = index()

func index() (map[string]vector.Type, map[uint32]vector.Type) {
	names, oids := map[string]vector.Type{}, map[uint32]vector.Type{}
	for kind, known := range kinds {
		scalar, array := kind.Type(), vector.ArrayOf(kind)
		names[scalar.String()], names[array.String()] = scalar, array
		oids[known.oid], oids[known.arrayOID] = scalar, array
	}
	return names, oids
}

// TypeNamed undoes vector.Type.String.
func TypeNamed(name string) (t vector.Type, found bool) {
	before, rest, modified := strings.Cut(name, "(")
	modifiers, after, _ := strings.Cut(rest, ")")
	if t, found = byName[before+after]; !found || !modified {
		return t, found
	}
	first, second, _ := strings.Cut(modifiers, ",")
	// A number that cannot be read makes the names differ.
	precision, _ := strconv.ParseInt(first, 10, 32)
	scale, _ := strconv.ParseInt(second, 10, 16)
	t.Precision, t.Scale = int32(precision), int16(scale)
	if t.Kind == vector.Timestamp || t.Kind == vector.TimestampTZ {
		t.Precision++
	}
	return t, t.String() == name
}

// TypeOf returns the type that has an object id.
func TypeOf(oid uint32) (t vector.Type, found bool) {
	t, found = byOID[oid]
	return t, found
}

// OID returns a type's object id.
func OID(t vector.Type) uint32 {
	if t.Kind == vector.Array {
		return kinds[t.Elem].arrayOID
	}
	return kinds[t.Kind].oid
}

// Size returns the length of a type's binary form, or -1 if that varies.
func Size(t vector.Type) int16 {
	if t.Kind == vector.Array {
		return variable
	}
	return kinds[t.Kind].size
}

// ModifierHeader is what PostgreSQL adds to the modifiers of varchar and numeric.
const ModifierHeader = 4

// Modifier returns a type's length, precision and scale as PostgreSQL packs them, or -1 if it has none.
func Modifier(t vector.Type) int32 {
	const scaleMask = 1<<11 - 1
	switch {
	case t.Precision == 0 || t.Kind == vector.Array:
		return -1
	case t.Kind == vector.Numeric:
		return (t.Precision<<16 | int32(t.Scale)&scaleMask) + ModifierHeader
	case t.Kind == vector.Varchar:
		return t.Precision + ModifierHeader
	}
	return t.Precision - 1
}
