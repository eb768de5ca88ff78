package jsonb

import (
	"slices"
	"strconv"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/support/effort"
)

func invalid(format string, args ...any) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

// Step returns an object's field, or the array's element that step is the number of.
func (v Value) Step(step string) (Value, bool) {
	if !v.IsArray() {
		return v.Field(step)
	} else if index, ok := subscript(step); ok {
		return v.Element(index)
	}
	return "", false
}

func subscript(step string) (int, bool) {
	index, err := strconv.ParseInt(step, 10, 32)
	return int(index), err == nil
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

// Without removes keys from an object, or strings from an array. It sorts keys.
func (v Value) Without(keys ...string) (Value, error) {
	if v.IsScalar() {
		return "", invalid("cannot delete from scalar")
	}
	slices.Sort(keys)
	return v.with(slices.DeleteFunc(slices.Collect(v.Members()), func(m Member) bool {
		if v.IsArray() && m.Value.TypeName() != "string" {
			return false
		} else if v.IsArray() {
			m.Key = m.Value.Text()
		}
		_, found := slices.BinarySearch(keys, m.Key)
		return found
	})), nil
}

// WithoutElement removes an element from an array.
func (v Value) WithoutElement(index int) (Value, error) {
	if !v.IsArray() {
		return "", invalid("cannot delete from %s using integer index", v.TypeName())
	}
	return v.Edit([]string{strconv.Itoa(index)}, Delete, "", &effort.Meter{})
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
func (v Value) Edit(path []string, change Change, value Value, meter *effort.Meter) (Value, error) {
	if v.IsScalar() {
		return "", invalid("cannot change a path in a scalar")
	}
	if len(path) == 0 || v.Len() == 0 && change <= Delete {
		return v, nil
	}
	if len(path) > maxRecursion {
		return "", errTooDeep(maxRecursion)
	}
	return v.edit(path, change, value, meter)
}

func (v Value) edit(path []string, change Change, value Value, meter *effort.Meter) (_ Value, err error) {
	if v.IsScalar() {
		return v, nil
	} else if err := meter.Spend(len(v)); err != nil {
		return "", err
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
		if members[at].Value, err = members[at].Value.edit(path[1:], change, value, meter); err != nil {
			return "", err
		}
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
	return v.with(members), meter.Spend(len(v) + len(value))
}
