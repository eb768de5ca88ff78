// Package record stores Go values as JSON under a schema that is written apart from their structs.
//
// A schema is a function that names a record's fields and points at where each is kept:
//
//	func point(r *record.Fields, p *Point) {
//		r.Of("point")
//		r.Required("X", record.Int(&p.X))
//		r.Optional("Label", record.Text(&p.Label))
//	}
//
// That one function writes the record, reads it and lists its names, so the three cannot
// disagree, and renaming a Go field changes nothing that is stored. Reading is strict: an
// unknown or missing field, or a value of the wrong form, is an error and never a default.
package record

import (
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
)

// Schema describes the stored form of a T.
type Schema[T any] func(*Fields, *T)

type purpose int

const (
	writing purpose = iota
	reading
	listing
)

// pass is one walk over a value.
type pass struct {
	purpose purpose
	// field is the record and the field that the walk is in.
	field [2]string
	// names is nil unless someone wants to know which were met.
	names map[string]bool
	// listed holds the Go types whose schemas a listing has entered, which ends recursion.
	listed map[reflect.Type]bool
	// resolve, which may be nil, finds what a Reference stands for.
	resolve func(id uint64) any
	err     error
}

func (p *pass) failf(format string, args ...any) {
	if p.err == nil {
		p.err = fmt.Errorf("%s.%s %s", p.field[0], p.field[1], fmt.Sprintf(format, args...))
	}
}

func (p *pass) note(suffix string) {
	if p.names != nil {
		p.names[p.field[0]+"."+p.field[1]+suffix] = true
	}
}

// Fields is one record, as its schema goes through it.
type Fields struct {
	pass   *pass
	name   string
	stored map[string]any
	// known holds the fields that the schema has named, and targets where they are kept.
	known   []string
	targets []any
}

// Of names the kind of record, for errors and listings.
func (r *Fields) Of(name string) { r.name = name }

// Required is a field that every such record has.
func (r *Fields) Required(name string, v Value) { r.field(name, v, true) }

// Optional is a field that is left out if its value is zero or empty.
func (r *Fields) Optional(name string, v Value) { r.field(name, v, false) }

// Never is a field that no stored value may have set.
func (r *Fields) Never(name string, v Value) {
	r.targets = append(r.targets, v.target)
	if !v.isEmpty {
		r.pass.field = [2]string{r.name, name}
		r.pass.failf("cannot be stored")
	}
}

// Check fails the pass if err, which says what is wrong with the fields so far, is not nil.
func (r *Fields) Check(err error) {
	if err != nil {
		r.pass.failf("is invalid: %v", err)
	}
}

func (r *Fields) field(name string, v Value, required bool) {
	p := r.pass
	p.field, r.known = [2]string{r.name, name}, append(r.known, name)
	stored, isStored := r.stored[name]
	switch {
	case p.purpose == listing:
		r.targets = append(r.targets, v.target)
		p.note("")
		v.write(p)
	case p.purpose == writing && (required || !v.isEmpty):
		r.stored[name] = v.write(p)
	case p.purpose == reading && isStored:
		p.note("")
		v.read(p, stored)
	case p.purpose == reading && required:
		p.failf("is missing")
	}
}

func writeRecord[T any](p *pass, schema Schema[T], value *T) any {
	r := Fields{pass: p, stored: map[string]any{}}
	if p.purpose != listing {
		schema(&r, value)
	} else if goType := reflect.TypeFor[T](); !p.listed[goType] {
		p.listed[goType] = true
		schema(&r, value)
		for field, at := range reflect.ValueOf(value).Elem().Fields() {
			if field.IsExported() && !slices.Contains(r.targets, at.Addr().Interface()) {
				p.field = [2]string{goType.String(), field.Name}
				p.failf("is in no schema")
			}
		}
	}
	return r.stored
}

func readRecord[T any](p *pass, schema Schema[T], value *T, stored any) {
	r := Fields{pass: p, stored: expect[map[string]any](p, stored)}
	schema(&r, value)
	for name := range r.stored {
		if !slices.Contains(r.known, name) {
			p.field = [2]string{r.name, name}
			p.failf("is not a known field")
		}
	}
}

// Encode returns the stored form of a value. Equal values give equal bytes.
func Encode[T any](schema Schema[T], value *T) ([]byte, error) {
	p := &pass{purpose: writing}
	tree := writeRecord(p, schema, value)
	if p.err != nil {
		return nil, p.err
	}
	return json.Marshal(tree)
}

// Decode fills a value in from its stored form.
func Decode[T any](schema Schema[T], encoded []byte, value *T) error {
	return decode(&pass{purpose: reading}, schema, encoded, value)
}

func decode[T any](p *pass, schema Schema[T], encoded []byte, value *T) error {
	tree, err := Parse(encoded)
	if err != nil {
		return err
	}
	readRecord(p, schema, value, tree)
	return p.err
}

// Names lists every field and choice that a schema has. It fails if the schema leaves out an exported Go field.
func Names[T any](schema Schema[T]) ([]string, error) {
	p := &pass{purpose: listing, names: map[string]bool{}, listed: map[reflect.Type]bool{}}
	writeRecord(p, schema, new(T))
	return slices.Sorted(maps.Keys(p.names)), p.err
}

// NamesIn lists those of Names that a stored form has.
func NamesIn[T any](schema Schema[T], encoded []byte) ([]string, error) {
	p := &pass{purpose: reading, names: map[string]bool{}}
	err := decode(p, schema, encoded, new(T))
	return slices.Sorted(maps.Keys(p.names)), err
}
