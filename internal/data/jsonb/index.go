package jsonb

import (
	"sort"
	"sync"
)

// Index finds the members of a large object or array without a scan. It is safe for concurrent use.
type Index struct {
	value Value
	// starts has the offset of each member, and the one at which another would start.
	starts []int32

	sorted sync.Once
	// scalars has the plainest form of an array's scalars, and containers its other elements.
	scalars    map[Value]bool
	containers []Value
}

// NewIndex scans v once.
func NewIndex(v Value) *Index {
	x := &Index{value: v, starts: []int32{1}}
	if v.IsScalar() {
		return x
	}
	for at := 1; at < len(v)-1; {
		if v.IsObject() {
			at += len(first(v[at:])) + separator
		}
		at += len(first(v[at:len(v)-1])) + separator
		x.starts = append(x.starts, int32(at))
	}
	return x
}

// Len is Value.Len.
func (x *Index) Len() int { return len(x.starts) - 1 }

func (x *Index) member(i int) Member {
	text := x.value[x.starts[i] : int(x.starts[i+1])-separator]
	if !x.value.IsObject() {
		return Member{Value: text}
	}
	key := first(text)
	return Member{Key: key.Text(), Value: text[len(key)+separator:]}
}

// Field is Value.Field.
func (x *Index) Field(key string) (Value, bool) {
	if !x.value.IsObject() {
		return "", false
	}
	at, found := sort.Find(x.Len(), func(i int) int { return compareKeys(key, x.member(i).Key) })
	if !found {
		return "", false
	}
	return x.member(at).Value, true
}

// Element is Value.Element.
func (x *Index) Element(index int) (Value, bool) {
	if index < 0 {
		index += x.Len()
	}
	if !x.value.IsArray() || index < 0 || index >= x.Len() {
		return "", false
	}
	return x.member(index).Value, true
}

// Step is Value.Step.
func (x *Index) Step(step string) (Value, bool) {
	if index, ok := subscript(step); ok && x.value.IsArray() {
		return x.Element(index)
	}
	return x.Field(step)
}

// Has is Value.Has.
func (x *Index) Has(key string) bool {
	switch {
	case x.value.IsObject():
		_, ok := x.Field(key)
		return ok
	case x.value.IsArray():
		return x.hasScalar(String(key))
	}
	return x.value.Has(key)
}

func (x *Index) hasScalar(wanted Value) bool {
	x.sortElements()
	return x.scalars[wanted.plainest()]
}

func (x *Index) sortElements() {
	x.sorted.Do(func() {
		x.scalars = map[Value]bool{}
		for i := range x.Len() {
			if element := x.member(i).Value; element.IsScalar() {
				x.scalars[element.plainest()] = true
			} else {
				x.containers = append(x.containers, element)
			}
		}
	})
}
