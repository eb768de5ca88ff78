package jinja

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/tokens"

	"github.com/deltaloom/deltaloom/models/internal/sqltext"
)

// Func is a function that a template can call.
type Func func(Call) (any, error)

// Call holds a Func's arguments, as plain data and *Object.
type Call struct {
	Args  []any
	Named map[string]any

	at sqltext.Place
	// keywords are the named arguments in the template that is being rendered.
	keywords []*tokens.Token
}

// PlaceOf returns the line of a named argument, or else of the call.
func (c Call) PlaceOf(name string) sqltext.Place {
	for _, keyword := range c.keywords {
		if keyword.Val == name && keyword.Line >= c.at.Line {
			return sqltext.Place{File: c.at.File, Line: keyword.Line}
		}
	}
	return sqltext.Place{File: c.at.File, Line: c.at.Line}
}

// Strings returns the arguments if they are from least to most strings, and otherwise shows how to call.
func (c Call) Strings(least, most int, usage string) ([]string, error) {
	var texts []string
	for _, arg := range c.Args {
		if text, ok := arg.(string); ok {
			texts = append(texts, text)
		}
	}
	if len(texts) != len(c.Args) || len(texts) < least || len(texts) > most || len(c.Named) > 0 {
		return nil, fmt.Errorf("wrong arguments; write %s", usage)
	}
	return texts, nil
}

// Returning is a Func without arguments that returns value.
func Returning(value any) Func { return func(Call) (any, error) { return value, nil } }

// Object is a value that prints as Text and has attributes.
type Object struct {
	Text string
	// Unprintable, if set, is the error for printing it.
	Unprintable error
	Attributes  map[string]any
	// Other, if set, finds the attributes that are not listed.
	Other func(name string) (any, error)
}

func (o *Object) String() string { return o.Text }

// object is an Object as gonja sees it.
type object struct {
	of *Object
	in *rendering
}

func (o *object) String() string {
	if err := o.of.Unprintable; err != nil {
		o.in.fatal = cmp.Or(o.in.fatal, o.in.locate(err))
	}
	return o.of.Text
}

func (o *object) GetAttribute(name string) (*exec.Value, bool) {
	value, found := o.of.Attributes[name]
	var err error
	if !found && o.of.Other != nil {
		value, err = o.of.Other(name)
	} else if !found {
		err = sqltext.Unknown("attribute", name, slices.Collect(maps.Keys(o.of.Attributes)))
	}
	if err != nil {
		return o.in.fail(err), true
	}
	return exec.AsValue(o.in.export(value)), true
}

func (r *rendering) fail(err error) *exec.Value {
	r.failure = err
	return exec.AsValue(err)
}

// export converts a value for gonja.
func (r *rendering) export(value any) any {
	switch value := value.(type) {
	case *Object:
		return &object{value, r}
	case Func:
		return func(args *exec.VarArgs) *exec.Value {
			call := Call{Named: map[string]any{}, at: r.at, keywords: r.keywords}
			if len(r.callers) > 0 {
				call.at = r.callers[0]
			}
			for _, arg := range args.Args {
				call.Args = append(call.Args, plain(arg.ToGoSimpleType(false)))
			}
			for name, arg := range args.KwArgs {
				call.Named[name] = plain(arg.ToGoSimpleType(false))
			}
			// gonja keeps the error of a list's item as the item.
			for _, arg := range slices.AppendSeq(slices.Clone(call.Args), maps.Values(call.Named)) {
				if err, failed := arg.(error); failed {
					return exec.AsValue(err)
				}
			}
			result, err := value(call)
			if err != nil {
				return r.fail(err)
			}
			return exec.AsValue(r.export(result))
		}
	}
	return value
}

func plain(value any) any {
	if o, ok := value.(*object); ok {
		return o.of
	}
	return value
}
