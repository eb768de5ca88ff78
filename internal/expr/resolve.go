package expr

import (
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr/builtin"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// resolve picks an overload by the steps in the "Type Conversion" chapter of
// PostgreSQL's manual. Run on the types of the coerced arguments, it picks the
// same one again, which is how a stored expression finds its kernel.
func resolve(name string, overloads []*builtin.Overload, args []vector.Type) (*builtin.Overload, error) {
	for _, o := range overloads {
		if slices.EqualFunc(o.Params, args, func(param, arg vector.Type) bool { return param == arg.Unconstrained() }) {
			return o, nil
		}
	}
	candidates := keep(overloads, func(o *builtin.Overload) bool { return accepts(o, args) })
	if len(candidates) == 0 {
		return nil, undefined(name, args)
	}
	if len(args) == 2 && args[0].Kind == vector.Unknown && isOperator(name) { // PostgreSQL cannot choose, and jsonb came first.
		candidates = prefer(candidates, func(o *builtin.Overload) bool { return o.Params[0].Kind != vector.JSON })
	}
	if len(args) == 2 && isOperator(name) {
		candidates = assumeKnownType(candidates, args, func(param, known vector.Type) bool { return param == known })
	}
	candidates = best(candidates, args, func(param, arg vector.Type) bool { return param == arg.Unconstrained() })
	candidates = best(candidates, args, func(param, arg vector.Type) bool {
		return param == arg.Unconstrained() || arg.Kind != vector.Unknown && param.Kind == preferred(arg.Kind)
	})
	candidates = guessUnknowns(candidates, args)
	candidates = assumeKnownType(candidates, args, func(param, known vector.Type) bool { return CanCast(known, param, Implicit) })
	if len(candidates) > 1 {
		err := sqlerr.New(sqlerr.AmbiguousFunction, "%s is not unique", describeCall(name, args))
		return nil, sqlerr.WithHint(err, "add explicit type casts")
	}
	return candidates[0], nil
}

func keep(overloads []*builtin.Overload, test func(*builtin.Overload) bool) (kept []*builtin.Overload) {
	for _, o := range overloads {
		if test(o) {
			kept = append(kept, o)
		}
	}
	return kept
}

// prefer is keep, unless that would leave nothing.
func prefer(overloads []*builtin.Overload, test func(*builtin.Overload) bool) []*builtin.Overload {
	if len(overloads) > 1 {
		if kept := keep(overloads, test); len(kept) > 0 {
			return kept
		}
	}
	return overloads
}

func accepts(o *builtin.Overload, args []vector.Type) bool {
	if len(args) < len(o.Params) || len(args) > len(o.Params) && !o.Variadic {
		return false
	}
	for i, arg := range args {
		switch param := o.Param(i); {
		case param.Kind == builtin.Any || arg.Kind == vector.Unknown:
		case param.Kind == builtin.AnyEnum:
		case param.Kind == builtin.AnyElement || param.Kind == builtin.AnyArray:
			if (param.Kind == builtin.AnyArray) != (arg.Kind == vector.Array) {
				return false
			}
		case !CanCast(arg, param, Implicit):
			return false
		}
	}
	element, err := elementType(o, args)
	return err == nil && (element.Kind == vector.Enum || !slices.Contains(o.Params, builtin.AnyEnum.Type()))
}

// best keeps the candidates for which most arguments match.
func best(candidates []*builtin.Overload, args []vector.Type, matches func(param, arg vector.Type) bool) []*builtin.Overload {
	score := func(o *builtin.Overload) (n int) {
		for i, arg := range args {
			if matches(o.Param(i), arg) {
				n++
			}
		}
		return n
	}
	top := 0
	for _, o := range candidates {
		top = max(top, score(o))
	}
	return prefer(candidates, func(o *builtin.Overload) bool { return score(o) == top })
}

// guessUnknowns takes an untyped argument as a string if any candidate does, and
// otherwise as the preferred type if all candidates want one category.
func guessUnknowns(candidates []*builtin.Overload, args []vector.Type) []*builtin.Overload {
	guesses := map[int]vector.Kind{}
	for i, arg := range args {
		if arg.Kind != vector.Unknown {
			continue
		}
		var categories, kinds []vector.Kind
		for _, o := range candidates {
			categories, kinds = append(categories, preferred(o.Param(i).Kind)), append(kinds, o.Param(i).Kind)
		}
		switch {
		case slices.Contains(kinds, vector.Text):
			guesses[i] = vector.Text
		case slices.Min(categories) != slices.Max(categories):
			return candidates
		case slices.Contains(kinds, categories[0]):
			guesses[i] = categories[0]
		}
	}
	return prefer(candidates, func(o *builtin.Overload) bool {
		for i, kind := range guesses {
			if o.Param(i).Kind != kind {
				return false
			}
		}
		return true
	})
}

// assumeKnownType tries untyped arguments as the type of the others, if those have just one.
func assumeKnownType(candidates []*builtin.Overload, args []vector.Type, fits func(param, known vector.Type) bool) []*builtin.Overload {
	var known vector.Type
	for _, arg := range args {
		if arg.Kind == vector.Unknown {
			continue
		}
		if known.Kind != vector.Unknown && known != arg.Unconstrained() {
			return candidates
		}
		known = arg.Unconstrained()
	}
	return prefer(candidates, func(o *builtin.Overload) bool {
		return !slices.ContainsFunc(o.Params, func(param vector.Type) bool { return !fits(param, known) })
	})
}

// elementType returns what anyelement stands for in a call.
func elementType(o *builtin.Overload, args []vector.Type) (vector.Type, error) {
	var types []vector.Type
	for i, arg := range args {
		switch o.Param(i).Kind {
		case builtin.AnyElement, builtin.AnyEnum:
			types = append(types, arg)
		case builtin.AnyArray:
			types = append(types, arg.Element())
		}
	}
	common, err := CommonType("argument", types...)
	return common.Unconstrained(), err
}

// instantiate returns the type that one in o's signature stands for in a call that o accepts.
func instantiate(t vector.Type, o *builtin.Overload, args []vector.Type) vector.Type {
	if t.Kind != builtin.AnyElement && t.Kind != builtin.AnyEnum && t.Kind != builtin.AnyArray {
		return t
	}
	element, _ := elementType(o, args)
	if t.Kind == builtin.AnyArray {
		return element.Array()
	}
	return element
}

// coerce casts args to the parameters of o, which accepts them.
func coerce(o *builtin.Overload, args []*Expr) ([]*Expr, error) {
	types, coerced := typesOf(args), make([]*Expr, len(args))
	var param vector.Type
	for i, arg := range args {
		if i < len(o.Params) {
			param = instantiate(o.Params[i], o, types)
		}
		if param.Kind == builtin.Any || param == arg.Type.Unconstrained() || param == textType && arg.Type.Kind.IsString() {
			coerced[i] = Typed(arg)
			continue
		}
		var err error
		if coerced[i], err = Cast(arg, param, Implicit); err != nil {
			return nil, err
		}
	}
	return coerced, nil
}

func isOperator(name string) bool { return strings.Trim(name, "+-*/<>=~!@#%^&|`?") == "" }

func describeCall(name string, args []vector.Type) string {
	names := make([]string, len(args))
	for i, arg := range args {
		names[i] = arg.Unconstrained().String()
	}
	if isOperator(name) && len(args) > 0 {
		return "operator " + strings.Join(slices.Insert(names, len(names)-1, name), " ")
	}
	return "function " + name + "(" + strings.Join(names, ", ") + ")"
}

func undefined(name string, args []vector.Type) *sqlerr.Error {
	if operands, ok := strings.CutPrefix(describeCall(name, args), "operator "); ok {
		return sqlerr.New(sqlerr.UndefinedFunction, "operator does not exist: %s", operands)
	}
	return sqlerr.New(sqlerr.UndefinedFunction, "%s does not exist", describeCall(name, args))
}
