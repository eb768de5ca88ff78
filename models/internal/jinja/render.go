package jinja

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"sync"

	"github.com/nikolalohinski/gonja/v2/builtins"
	"github.com/nikolalohinski/gonja/v2/exec"
	"github.com/nikolalohinski/gonja/v2/loaders"
	"github.com/nikolalohinski/gonja/v2/nodes"
	"github.com/nikolalohinski/gonja/v2/tokens"

	"github.com/deltaloom/deltaloom/models/internal/sqltext"
)

const (
	renderingName = "_rendering"
	mutableName   = "_mutable"
	// deepestCall stops endless recursion before the stack overflows, which no program survives.
	deepestCall = 100
)

var (
	errReturn     = errors.New("return() is for macros")
	undefinedName = regexp.MustCompile(`Unable to evaluate name "(\w+)"|: (\w+) is not callable`)

	filters = sync.OnceValue(func() *exec.FilterSet {
		same := func(_ *exec.Evaluator, in *exec.Value, _ *exec.VarArgs) *exec.Value { return in }
		conversions := map[string]exec.FilterFunction{"as_bool": same, "as_number": same, "as_text": same, "as_native": same}
		return exec.NewFilterSet(conversions).Update(builtins.Filters)
	})
	// blank is the template that a gonja renderer must have.
	blank = sync.OnceValues(func() (*exec.Template, error) {
		loader := loaders.MustNewMemoryLoader(map[string]string{"/": ""})
		return exec.NewTemplate("/", parsing, loader, &exec.Environment{ControlStructures: builtins.ControlStructures})
	})
)

// rendering is the state of one Render.
type rendering struct {
	out      sqltext.Builder
	keywords []*tokens.Token
	// at is the tag being executed, and callers are the tags that called the macros it is in.
	at      sqltext.Place
	callers []sqltext.Place
	// failure is the error of a Func in the current tag, which gonja would bury in its own words.
	failure error
	// fatal is an error that gonja has no way to be told of.
	fatal    error
	returned *exec.Value
}

// Render executes the template. A global is a Func, an *Object or plain data. An undefined name is an error.
func (t *Template) Render(macros Macros, globals map[string]any) (text sqltext.Text, err error) {
	r := &rendering{at: t.start, keywords: t.keywords}
	defer func() {
		if recovered := recover(); recovered != nil {
			err = r.locate(fmt.Errorf("the template failed: %v", recovered))
		}
	}()
	host, err := blank()
	if err != nil {
		return text, err
	}
	scope := builtins.GlobalFunctions.Inherit()
	strict := parsing.Inherit()
	strict.StrictUndefined = true
	environment := &exec.Environment{Context: scope, Filters: filters(), Tests: builtins.Tests, Methods: methods()}
	renderer := exec.NewRenderer(environment, &r.out, strict, nil, host)
	for name, value := range globals {
		scope.Set(name, r.export(value))
	}
	scope.Set(renderingName, r)
	scope.Set(mutableName, mutable)
	scope.Set("none", nil)
	scope.Set("return", r.leave)
	for _, macro := range macros {
		if err := (definition{macro}).Execute(renderer, nil); err != nil {
			return text, err
		}
	}
	if err := nodes.Walk(renderer.Inherit(), t.root); err != nil && r.fatal == nil {
		names := slices.AppendSeq(slices.Collect(maps.Keys(globals)), maps.Keys(macros))
		return text, r.locate(r.explain(err, names))
	}
	return r.out.Text(), r.fatal
}

// Render parses and renders source, which begins at start.
func Render(source string, start sqltext.Place, macros Macros, globals map[string]any) (sqltext.Text, error) {
	t, err := Parse(source, start)
	if err != nil {
		return sqltext.Text{}, err
	}
	return t.Render(macros, globals)
}

func (r *rendering) explain(err error, names []string) error {
	if r.failure != nil {
		return r.failure
	}
	if parts := undefinedName.FindStringSubmatch(": " + err.Error()); parts != nil {
		name := parts[1] + parts[2]
		return fmt.Errorf("%q is not defined%s", name, sqltext.Suggestion(name, names))
	}
	return errors.New(rootCause(err))
}

// locate puts an error at the template's own tag, and names the place in a macro too.
func (r *rendering) locate(err error) error {
	if len(r.callers) == 0 {
		return r.at.Wrap(err)
	}
	return r.callers[0].Errorf("in a macro at %s: %w", r.at, err)
}

func (r *rendering) leave(args *exec.VarArgs) *exec.Value {
	r.returned, r.failure = args.First(), errReturn
	return exec.AsValue(errReturn)
}

func renderingOf(renderer *exec.Renderer) *rendering {
	found, _ := renderer.Environment.Context.Get(renderingName)
	return found.(*rendering)
}

// mark precedes each piece of text, which is verbatim, and each tag.
type mark struct {
	token    *tokens.Token
	at       sqltext.Place
	verbatim bool
}

func (m *mark) Position() *tokens.Token { return m.token }
func (m *mark) String() string          { return markTag }

func (m *mark) Execute(renderer *exec.Renderer, _ *nodes.ControlStructureBlock) error {
	r := renderingOf(renderer)
	r.at, r.failure = m.at, nil
	if renderer.Output == &r.out {
		r.out.Mark(m.at, m.verbatim)
	}
	return nil
}

// definition defines a macro that understands return() and cannot recurse without end.
type definition struct{ *nodes.Macro }

func (d definition) Execute(renderer *exec.Renderer, _ *nodes.ControlStructureBlock) error {
	r := renderingOf(renderer)
	call, err := exec.MacroNodeToFunc(d.Macro, renderer)
	renderer.Environment.Context.Set(d.Name, exec.Macro(func(args *exec.VarArgs) *exec.Value {
		if len(r.callers) == deepestCall {
			return r.fail(fmt.Errorf("macros call each other more than %d deep", deepestCall))
		}
		depth, caller := len(r.callers), r.at
		r.callers = append(r.callers, caller)
		result := call(args)
		if r.returned != nil {
			result, r.returned, r.failure = r.returned, nil, nil
		}
		if !result.IsError() || r.at == caller {
			r.callers, r.at = r.callers[:depth], caller
		}
		return result
	}))
	return err
}
