package jsonb

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// mostPadding bounds the nulls that Assign adds to an array.
const mostPadding = 1 << 22

// Assign returns v with a value at the end of a path, as UPDATE's j['a'][0] = value does. It builds the objects and
// arrays that are missing, and v may be "" for one of those. A step that is an integer makes an array.
func (v Value) Assign(path []string, value Value) (_ Value, err error) {
	if len(path) == 0 {
		return value, nil
	}
	at, isIndex := subscript(path[0])
	switch {
	case v == "" && isIndex:
		v = "[]"
	case v == "":
		v = "{}"
	case v.IsScalar():
		return "", invalid("cannot replace existing key: the path goes on after a scalar")
	}
	members := slices.Collect(v.Members())
	if v.IsObject() {
		old, _ := v.Field(path[0])
		value, err = old.Assign(path[1:], value)
		return Object(append(members, Member{Key: path[0], Value: value})), err
	}
	switch {
	case !isIndex:
		return "", sqlerr.New(sqlerr.InvalidTextRepresentation, "path element is not an integer: %q", path[0])
	case at < -len(members):
		return "", invalid("path element %d is out of range", at)
	case at < 0:
		at += len(members)
	case at-len(members) > mostPadding:
		return "", sqlerr.New(sqlerr.LimitExceeded, "path element %d is too far beyond the end of the array", at)
	case at >= len(members):
		members = append(append(members, slices.Repeat([]Member{{Value: Null}}, at-len(members))...), Member{})
	}
	members[at].Value, err = members[at].Value.Assign(path[1:], value)
	return Array(members), err
}
