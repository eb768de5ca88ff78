package expr

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/expr/builtin"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Unbound lets an expression compile without any Go functions. It must then not be evaluated.
var Unbound = new(Registry)

// HasHost reports whether the application has a function with a name and that many arguments.
func (r *Registry) HasHost(name string, args int) bool {
	return slices.ContainsFunc(r.hostOverloads(name), func(o *builtin.Overload) bool { return len(o.Params) == args })
}

func (r *Registry) hostOverloads(name string) []*builtin.Overload {
	if r == nil {
		return nil
	}
	r.mutex.RLock()
	defer r.mutex.RUnlock()
	return r.host[name]
}

// HostCall is Call for a function of the application.
func HostCall(name string, args []*Expr, functions *Registry) (*Expr, error) {
	overload, err := resolve(name, functions.hostOverloads(name), typesOf(args))
	if err != nil {
		return nil, err
	}
	return callOf(OpHostCall, name, overload, args)
}

// hostOverloadOf finds again the function that HostCall chose. A stored plan may
// meet a program that does not register it, or registers it with other types.
func hostOverloadOf(e *Expr, functions *Registry) (*builtin.Overload, error) {
	if functions == Unbound {
		return &builtin.Overload{}, nil
	}
	types := typesOf(e.Args)
	overload, err := resolve(e.Name, functions.hostOverloads(e.Name), types)
	if err != nil || overload.Result != e.Type || !slices.EqualFunc(types, overload.Params, builtin.SameRepresentation) {
		return nil, sqlerr.WithHint(undefined(e.Name, types), "register it with the result type %s", e.Type)
	}
	return overload, nil
}
