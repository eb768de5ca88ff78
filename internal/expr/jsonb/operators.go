package jsonb

import (
	"slices"
	"strconv"
	"strings"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

func invalid(format string, args ...any) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

// Step returns an object's field, or the array's element that step is the number of.
func (v Value) Step(step string) (Value, bool) {
	if !v.IsArray() {
		return v.Field(step)
	}
	index, err := strconv.ParseInt(step, 10, 32)
	if err != nil {
		return "", false
	}
	return v.Element(int(index))
}

// Has reports whether key is a key of an object, a string in an array, or the string that v is.
func (v Value) Has(key string) bool {
	if v.IsObject() {
		_, ok := v.Field(key)
		return ok
	}
	return v.Contains(String(key))
}

// Contains is the operator @>.
func (v Value) Contains(part Value) bool {
	if v.IsArray() && part.IsScalar() {
		part = "[" + part + "]"
	}
	return v.contains(part)
}

func (v Value) contains(part Value) bool {
	if v.IsScalar() || part.IsScalar() || v.IsArray() != part.IsArray() {
		return v.plainest() == part.plainest()
	}
	members := slices.Collect(v.Members())
	for wanted := range part.Members() {
		if !slices.ContainsFunc(members, func(m Member) bool { return m.Key == wanted.Key && m.Value.contains(wanted.Value) }) {
			return false
		}
	}
	return true
}

// plainest returns a number without trailing zeros after its point, and anything else as it is.
func (v Value) plainest() Value {
	if v.TypeName() != "number" || !strings.Contains(string(v), ".") {
		return v
	}
	return Value(strings.TrimSuffix(strings.TrimRight(string(v), "0"), "."))
}

// Concat is the operator ||. It merges two objects, and treats anything else as arrays.
func Concat(a, b Value) Value {
	if a.IsObject() && b.IsObject() {
		return Object(slices.AppendSeq(slices.Collect(a.Members()), b.Members()))
	}
	var elements []Member
	for _, v := range [...]Value{a, b} {
		if v.IsArray() {
			elements = slices.AppendSeq(elements, v.Members())
		} else {
			elements = append(elements, Member{Value: v})
		}
	}
	return Array(elements)
}

// Without removes keys from an object, or strings from an array.
func (v Value) Without(keys ...string) (Value, error) {
	if v.IsScalar() {
		return "", invalid("cannot delete from scalar")
	}
	return v.with(slices.DeleteFunc(slices.Collect(v.Members()), func(m Member) bool {
		if v.IsObject() {
			return slices.Contains(keys, m.Key)
		}
		return m.Value.TypeName() == "string" && slices.Contains(keys, m.Value.Text())
	})), nil
}

// WithoutElement removes an element from an array.
func (v Value) WithoutElement(index int) (Value, error) {
	if !v.IsArray() {
		return "", invalid("cannot delete from %s using integer index", v.TypeName())
	}
	return v.Edit([]string{strconv.Itoa(index)}, Delete, "")
}

// Change is what Edit does at the end of a path.
type Change uint8

// The changes. Replace and Delete do nothing if the path leads nowhere.
const (
	Replace Change = iota
	Delete
	ReplaceOrAdd
	InsertBefore
	InsertAfter
)

// Edit returns v with a change at the end of path.
func (v Value) Edit(path []string, change Change, value Value) (Value, error) {
	if v.IsScalar() {
		return "", invalid("cannot change a path in a scalar")
	}
	if len(path) == 0 || v.Len() == 0 && change <= Delete {
		return v, nil
	}
	return v.edit(path, change, value)
}

func (v Value) edit(path []string, change Change, value Value) (_ Value, err error) {
	if v.IsScalar() {
		return v, nil
	}
	members := slices.Collect(v.Members())
	at := slices.IndexFunc(members, func(m Member) bool { return m.Key == path[0] })
	if v.IsArray() {
		index, err := strconv.ParseInt(path[0], 10, 32)
		if err != nil {
			return "", sqlerr.New(sqlerr.InvalidTextRepresentation, "path element is not an integer: %q", path[0])
		}
		if at = int(index); at < 0 {
			at += len(members)
		}
	}
	switch exists := at >= 0 && at < len(members); {
	case !exists && (len(path) > 1 || change <= Delete):
		return v, nil
	case len(path) > 1:
		members[at].Value, err = members[at].Value.edit(path[1:], change, value)
	case !exists:
		members = slices.Insert(members, max(0, min(at, len(members))), Member{Key: path[0], Value: value})
	case change == Delete:
		members = slices.Delete(members, at, at+1)
	case change < InsertBefore:
		members[at].Value = value
	case v.IsObject():
		return "", invalid("cannot replace existing key %q", path[0])
	default:
		members = slices.Insert(members, at+int(change-InsertBefore), Member{Value: value})
	}
	return v.with(members), err
}

// StripNulls removes, at every depth, the fields of objects that are null.
func (v Value) StripNulls() Value {
	if v.IsScalar() {
		return v
	}
	var members []Member
	for m := range v.Members() {
		if m.Value != Null || v.IsArray() {
			members = append(members, Member{Key: m.Key, Value: m.Value.StripNulls()})
		}
	}
	return v.with(members)
}

// AppendIndented appends v with a line for each member. It stops early once dst is longer than limit.
func (v Value) AppendIndented(dst []byte, indent string, limit int) []byte {
	if v.IsScalar() {
		return append(dst, v...)
	}
	dst = append(dst, v[0])
	inner, separator := indent+"    ", "\n"
	for m := range v.Members() {
		if len(dst) > limit {
			return dst
		}
		if dst, separator = append(append(dst, separator...), inner...), ",\n"; v.IsObject() {
			dst = append(appendQuoted(dst, m.Key), ": "...)
		}
		dst = m.Value.AppendIndented(dst, inner, limit)
	}
	return append(append(append(dst, '\n'), indent...), v[len(v)-1])
}
