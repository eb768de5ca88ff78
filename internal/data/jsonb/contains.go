package jsonb

import (
	"strings"

	"github.com/deltaloom/deltaloom/internal/support/effort"
)

// longestScanned is the length of a part up to which a scan for each of its members beats an index.
const longestScanned = 256

// Has reports whether key is a key of an object, a string in an array, or the string that v is.
func (v Value) Has(key string) bool {
	if v.IsObject() {
		_, ok := v.Field(key)
		return ok
	}
	wanted := String(key)
	for member := range v.Members() {
		if member.Value == wanted {
			return true
		}
	}
	return v == wanted
}

// Contains is the operator @>.
func (v Value) Contains(part Value, meter *effort.Meter) (bool, error) {
	return v.contains(v.wrapped(part), meter, 0)
}

// Contains is Value.Contains.
func (x *Index) Contains(part Value, meter *effort.Meter) (bool, error) {
	if part = x.value.wrapped(part); !x.value.isContainerLike(part) {
		return x.value.plainest() == part.plainest(), nil
	}
	return x.containsMembers(part, meter, 0)
}

// wrapped lets an array contain a scalar, which it does only at the top.
func (v Value) wrapped(part Value) Value {
	if v.IsArray() && part.IsScalar() {
		return "[" + part + "]"
	}
	return part
}

func (v Value) isContainerLike(other Value) bool { return !v.IsScalar() && v[0] == other[0] }

func (v Value) contains(part Value, meter *effort.Meter, depth int) (found bool, err error) {
	if !v.isContainerLike(part) {
		return v.plainest() == part.plainest(), nil
	} else if depth > maxRecursion {
		return false, errTooDeep(maxRecursion)
	} else if err := meter.Spend(len(v) + len(part)); err != nil {
		return false, err
	} else if len(part) > longestScanned && len(v) > longestScanned {
		return NewIndex(v).containsMembers(part, meter, depth)
	}
	for wanted := range part.Members() {
		found = false
		for member := range v.Members() {
			if member.Key != wanted.Key {
				continue
			}
			if found, err = member.Value.contains(wanted.Value, meter, depth+1); found || err != nil {
				break
			}
		}
		if !found {
			return false, err
		} else if err := meter.Spend(len(v)); err != nil {
			return false, err
		}
	}
	return true, nil
}

func (x *Index) containsMembers(part Value, meter *effort.Meter, depth int) (bool, error) {
	for wanted := range part.Members() {
		if found, err := x.containsMember(wanted, meter, depth+1); !found {
			return false, err
		}
	}
	return true, nil
}

func (x *Index) containsMember(wanted Member, meter *effort.Meter, depth int) (bool, error) {
	if x.value.IsObject() {
		value, ok := x.Field(wanted.Key)
		if !ok {
			return false, nil
		}
		return value.contains(wanted.Value, meter, depth)
	}
	if wanted.Value.IsScalar() {
		return x.hasScalar(wanted.Value), nil
	}
	// No order helps to find a container that holds another, so this much is quadratic.
	x.sortElements()
	for _, container := range x.containers {
		if found, err := container.contains(wanted.Value, meter, depth); found || err != nil {
			return found, err
		}
	}
	return false, meter.Spend(len(x.containers))
}

// plainest returns a number without trailing zeros after its point, and anything else as it is.
func (v Value) plainest() Value {
	if v.TypeName() != "number" || !strings.Contains(string(v), ".") {
		return v
	}
	return Value(strings.TrimSuffix(strings.TrimRight(string(v), "0"), "."))
}
