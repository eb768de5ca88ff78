package record

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strconv"
)

// Value is a place in a Go value, with the form in which it is stored.
type Value struct {
	target  any
	isEmpty bool
	write   func(p *pass) any
	read    func(p *pass, stored any)
}

func expect[T any](p *pass, stored any) T {
	value, ok := stored.(T)
	if !ok {
		p.failf("has a value of the wrong form")
	}
	return value
}

func scalar[T comparable](at *T, read func(p *pass, stored any) T) Value {
	var zero T
	return Value{at, *at == zero, func(*pass) any { return *at }, func(p *pass, stored any) { *at = read(p, stored) }}
}

// Bool is true or false.
func Bool(at *bool) Value { return scalar(at, expect[bool]) }

// Text is a string.
func Text[T ~string](at *T) Value {
	return scalar(at, func(p *pass, stored any) T { return T(expect[string](p, stored)) })
}

// Float is a finite number.
func Float(at *float64) Value {
	return scalar(at, func(p *pass, stored any) float64 {
		value, err := expect[json.Number](p, stored).Float64()
		if err != nil {
			p.failf("is out of range")
		}
		return value
	})
}

type integer interface {
	~int | ~int16 | ~int32 | ~int64 | ~uint8 | ~uint64
}

// Int is an integer that its Go type can hold.
func Int[T integer](at *T) Value {
	return scalar(at, func(p *pass, stored any) T { return parseInt[T](p, string(expect[json.Number](p, stored))) })
}

func parseInt[T integer](p *pass, digits string) T {
	if n, err := strconv.ParseInt(digits, 10, 64); err == nil && int64(T(n)) == n && (T(n) < 0) == (n < 0) {
		return T(n)
	}
	n, err := strconv.ParseUint(digits, 10, 64)
	if err != nil || uint64(T(n)) != n || T(n) < 0 {
		p.failf("cannot be %s", digits)
	}
	return T(n)
}

// Bytes is a string in base 64.
func Bytes(at *[]byte) Value {
	return Value{at, len(*at) == 0, func(*pass) any { return base64.StdEncoding.EncodeToString(*at) }, func(p *pass, stored any) {
		var err error
		if *at, err = base64.StdEncoding.DecodeString(expect[string](p, stored)); err != nil {
			p.failf("is not in base 64")
		}
	}}
}

// OneOf is a value that has to be among some choices, each of which counts as a stored name.
func OneOf[T comparable](at *T, form func(*T) Value, choices ...T) Value {
	plain := form(at)
	check := func(p *pass, value T) {
		if !slices.Contains(choices, value) {
			p.failf("cannot be %#v", value)
		}
		if p.names != nil {
			p.note(fmt.Sprintf("=%#v", value))
		}
	}
	write := func(p *pass) any {
		if p.purpose != listing {
			check(p, *at)
			return plain.write(p)
		}
		for _, choice := range choices {
			check(p, choice)
		}
		return nil
	}
	return Value{at, plain.isEmpty, write, func(p *pass, stored any) {
		plain.read(p, stored)
		check(p, *at)
	}}
}

// List is an array. A nil one is null, and stays nil.
func List[T any](at *[]T, item func(*T) Value) Value {
	write := func(p *pass) any {
		if p.purpose == listing {
			return item(new(T)).write(p)
		}
		if *at == nil {
			return nil
		}
		items := make([]any, len(*at))
		for i := range items {
			items[i] = item(&(*at)[i]).write(p)
		}
		return items
	}
	return Value{at, len(*at) == 0, write, func(p *pass, stored any) {
		if stored == nil {
			return
		}
		items := expect[[]any](p, stored)
		*at = make([]T, len(items))
		for i := range items {
			item(&(*at)[i]).read(p, items[i])
		}
	}}
}

// Map is an object whose keys are data.
func Map[T any](at *map[string]T, item func(*T) Value) Value {
	return keyed(at, func(_ *pass, key string) string { return key }, item)
}

// MapByID is Map with numbers for keys.
func MapByID[T any](at *map[uint64]T, item func(*T) Value) Value {
	return keyed(at, parseInt[uint64], item)
}

func keyed[K comparable, T any](at *map[K]T, parseKey func(*pass, string) K, item func(*T) Value) Value {
	write := func(p *pass) any {
		if p.purpose == listing {
			return item(new(T)).write(p)
		}
		items := make(map[string]any, len(*at))
		for key, value := range *at {
			items[fmt.Sprint(key)] = item(&value).write(p)
		}
		return items
	}
	return Value{at, len(*at) == 0, write, func(p *pass, stored any) {
		if stored == nil {
			return
		}
		*at = map[K]T{}
		for key, storedItem := range expect[map[string]any](p, stored) {
			var value T
			item(&value).read(p, storedItem)
			(*at)[parseKey(p, key)] = value
		}
	}}
}

// Pointer is what a pointer refers to. Only an optional field can hold a nil one.
func Pointer[T any](at **T, form func(*T) Value) Value {
	write := func(p *pass) any {
		if *at != nil {
			return form(*at).write(p)
		}
		if p.purpose != listing {
			p.failf("is missing")
			return nil
		}
		return form(new(T)).write(p)
	}
	return Value{at, *at == nil, write, func(p *pass, stored any) {
		if p.err == nil {
			*at = new(T)
			form(*at).read(p, stored)
		}
	}}
}

// In gives the form of a record that is held in place.
func In[T any](schema Schema[T]) func(*T) Value {
	return func(at *T) Value {
		return Value{
			at, reflect.ValueOf(at).Elem().IsZero(),
			func(p *pass) any { return writeRecord(p, schema, at) },
			func(p *pass, stored any) { readRecord(p, schema, at, stored) },
		}
	}
}

// To gives the form of a pointer to a record.
func To[T any](schema Schema[T]) func(**T) Value {
	return func(at **T) Value { return Pointer(at, In(schema)) }
}
