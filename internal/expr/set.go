package expr

import (
	"cmp"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr/builtin"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// IsSetFunction reports whether name is a function that returns rows.
func IsSetFunction(name string) bool {
	overloads := builtin.Lookup(name)
	return len(overloads) > 0 && overloads[0].Set != nil
}

func lookupSet(name string, args []vector.Type) (*builtin.Overload, []vector.Type, error) {
	if !IsSetFunction(name) {
		return nil, nil, sqlerr.Suggest(undefined(name, args), name, builtin.Names())
	}
	overload, err := resolve(name, builtin.Lookup(name), args)
	if err != nil {
		return nil, nil, err
	}
	types := make([]vector.Type, len(overload.Set.Types))
	for i, t := range overload.Set.Types {
		types[i] = instantiate(t, overload, args)
	}
	return overload, types, nil
}

// ResolveSet returns the coerced arguments of a set-returning function, and the names and types of its columns.
func ResolveSet(name string, args []*Expr) (coerced []*Expr, names []string, types []vector.Type, err error) {
	_, args = overText(name, args)
	overload, types, err := lookupSet(name, typesOf(args))
	if err != nil {
		return nil, nil, nil, err
	}
	for _, column := range overload.Set.Names {
		names = append(names, cmp.Or(column, name))
	}
	coerced, err = coerce(overload, args)
	return coerced, names, types, err
}

// ExpandSet calls a set-returning function for each row of args, which are the
// values of what ResolveSet returned. It passes emit the output in order, at most
// vector.BatchSize rows at a time, with the input row that each came from.
func ExpandSet(env *Env, name string, args []*vector.Vector, emit func(rows []int32, cols []*vector.Vector) error) error {
	overload, types, err := lookupSet(name, (&vector.Batch{Cols: args}).Types())
	if err != nil {
		return err
	}
	env = cmp.Or(env, &emptyEnv)
	call := &builtin.Call{Args: args, Len: args[0].Len(), Zone: env.Zone, Meaning: env.Meaning}
	call.Effort.Context = env.Context
	return overload.Expand(call, types, emit)
}
