package expr

import (
	"maps"
	"slices"
	"sync"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr/builtin"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Function is a scalar function written in Go.
type Function struct {
	Name string
	// Args and Result are types without modifiers.
	Args   []vector.Type
	Result vector.Type
	// Volatile is set if the same arguments can give another result.
	Volatile bool
	// CalledOnNull is set if Row is to be called although an argument is NULL.
	// Otherwise the result is then NULL.
	CalledOnNull bool
	// Row appends to out exactly one value: the result for that row of args.
	// It may be called concurrently. A panic in it becomes an error.
	Row func(args []*vector.Vector, row int, out *vector.Vector) error
	// InSession takes the place of Row in a function that reads Env.Session. Nothing that
	// outlives a statement, but for a view, may call it.
	InSession func(session any, args []*vector.Vector, row int, out *vector.Vector) error
}

// Registry holds Go functions: the application's, and those of the engine that package builtin
// cannot have. The zero value is ready, a nil one is empty, and all methods are safe for concurrent use.
type Registry struct {
	mutex          sync.RWMutex
	host, provided map[string][]*builtin.Overload
}

// Register adds a function of the application. One name can have several lists of argument
// types. It may be a built-in's, so that a release which adds one breaks no program.
func (r *Registry) Register(f Function) error { return r.add(&r.host, f) }

// Provide adds a function of the engine.
func (r *Registry) Provide(f Function) error {
	if builtin.Lookup(f.Name) != nil {
		return sqlerr.New(sqlerr.DuplicateFunction, "function %q is built in", f.Name)
	}
	return r.add(&r.provided, f)
}

func (r *Registry) add(overloads *map[string][]*builtin.Overload, f Function) error {
	if f.Name == "" || isOperator(f.Name[:1]) || f.Row == nil && f.InSession == nil {
		return sqlerr.New(sqlerr.InvalidParameterValue, "a function needs a name and a body")
	}
	for _, t := range append([]vector.Type{f.Result}, f.Args...) {
		if t.Kind == vector.Unknown || t != t.Unconstrained() {
			return sqlerr.New(sqlerr.InvalidParameterValue, "function %q cannot take or return type %s", f.Name, t)
		}
	}
	overload := &builtin.Overload{Params: slices.Clone(f.Args), Result: f.Result, Kernel: f.kernel}
	if f.Volatile {
		overload.Traits = builtin.Volatile
	}
	if f.InSession != nil {
		overload.Traits |= builtin.InSession
	}

	r.mutex.Lock()
	defer r.mutex.Unlock()
	if slices.ContainsFunc((*overloads)[f.Name], func(o *builtin.Overload) bool { return slices.Equal(o.Params, f.Args) }) {
		return sqlerr.New(sqlerr.DuplicateFunction, "%s already exists", describeCall(f.Name, f.Args))
	}
	if *overloads == nil {
		*overloads = map[string][]*builtin.Overload{}
	}
	(*overloads)[f.Name] = append((*overloads)[f.Name], overload)
	return nil
}

// ReadsSession reports whether the functions of a name have an InSession body.
func (r *Registry) ReadsSession(name string) bool {
	overloads := r.lookup(name)
	return len(overloads) > 0 && overloads[0].Traits&builtin.InSession != 0
}

func (r *Registry) lookup(name string) []*builtin.Overload {
	if r == nil {
		return nil
	}
	r.mutex.RLock()
	defer r.mutex.RUnlock()
	return r.provided[name]
}

func (r *Registry) names() []string {
	if r == nil {
		return nil
	}
	r.mutex.RLock()
	defer r.mutex.RUnlock()
	return slices.AppendSeq(slices.Collect(maps.Keys(r.provided)), maps.Keys(r.host))
}

func (f Function) kernel(c *builtin.Call) (out *vector.Vector, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			out, err = nil, sqlerr.New(sqlerr.ExternalRoutineException, "function %s panicked: %v", f.Name, cause)
		}
	}()
	if f.InSession != nil {
		if c.Session == nil {
			return nil, sqlerr.Unsupported("%s() outside a query", f.Name)
		}
		f.Row = func(args []*vector.Vector, row int, out *vector.Vector) error {
			return f.InSession(c.Session, args, row, out)
		}
	}
	args := make([]*vector.Vector, len(c.Args))
	for i, arg := range c.Args {
		args[i] = spread(arg, c.Len)
	}
	out = vector.WithCapacity(c.Type, c.Len)
	for row := range c.Len {
		if err := c.Effort.Check(); err != nil { // Nothing is known of how long a row takes.
			return nil, err
		}
		if !f.CalledOnNull && slices.ContainsFunc(args, func(arg *vector.Vector) bool { return arg.IsNull(row) }) {
			out.AppendNull()
		} else if err := f.Row(args, row, out); sqlerr.CodeOf(err) != "" {
			return nil, err
		} else if err != nil {
			return nil, sqlerr.New(sqlerr.ExternalRoutineException, "function %s failed: %w", f.Name, err)
		}
		if out.Len() != row+1 {
			return nil, sqlerr.New(sqlerr.ExternalRoutineException, "function %s did not return one value", f.Name)
		}
	}
	return out, nil
}

// Has reports whether a name is that of a scalar function, built in or not.
func (r *Registry) Has(name string) bool {
	return aliases[name] != "" || len(builtin.Lookup(name))+len(r.lookup(name))+len(r.hostOverloads(name)) > 0
}
