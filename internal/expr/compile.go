package expr

import (
	"context"
	"strings"
	"time"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr/builtin"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Env is what an expression can read besides its input. Evaluation never changes it.
type Env struct {
	// Context, which may be nil, ends a call that runs long.
	Context context.Context
	// Params hold one value each, of the type that the Param has.
	Params []*vector.Vector
	// Now is the value of now().
	Now int64
	// SinceNow is how much later the statement began.
	SinceNow int64
	// Zone is the session's time zone. Nil is UTC.
	Zone *time.Location
	// Meaning is the zero value outside a dynamic table.
	Meaning builtin.Meaning
	// Functions are those that the user registered, and may be nil.
	Functions *Registry
	// Session is passed to Function.InSession. It is nil outside a session's queries and writes.
	Session any
}

// Compiled is an expression ready to evaluate. It is safe for concurrent use.
type Compiled struct {
	root node
	t    vector.Type
}

// Compile finds the kernel for each call and cast in e.
func Compile(e *Expr, functions *Registry) (*Compiled, error) {
	root, err := compile(e, functions)
	if err != nil {
		return nil, err
	}
	return &Compiled{root: root, t: e.Type}, nil
}

// Eval returns a value for each row of b. The result may share memory with b.
func (c *Compiled) Eval(env *Env, b *vector.Batch) (*vector.Vector, error) {
	if b.Len == 0 {
		return vector.New(c.t, 0), nil
	}
	values, err := c.root.eval(newScope(env, b))
	if err != nil {
		return nil, err
	}
	return spread(values, b.Len), nil
}

// Select returns the rows of b, in increasing order, for which a boolean expression is true.
func (c *Compiled) Select(env *Env, b *vector.Batch) ([]int32, error) {
	if b.Len == 0 {
		return nil, nil
	}
	return trueRows(c.root, newScope(env, b))
}

// Evaluate returns the one value of an expression that reads no column. env may be nil.
func Evaluate(e *Expr, env *Env) (*vector.Vector, error) {
	if e.Op == OpConst {
		return e.Value, nil
	}
	s := newScope(env, &vector.Batch{Len: 1})
	root, err := compile(e, s.env.Functions)
	if err != nil {
		return nil, err
	}
	return root.eval(s)
}

func compile(e *Expr, functions *Registry) (node, error) {
	if e.Op == OpIn {
		return compileIn(e, functions)
	}
	args := make([]node, len(e.Args))
	for i, arg := range e.Args {
		var err error
		if args[i], err = compile(arg, functions); err != nil {
			return nil, err
		}
	}
	switch e.Op {
	case OpColumn:
		if e.Type.User != nil {
			return userColumnNode{columnNode(e.Index), e.Type}, nil
		}
		return columnNode(e.Index), nil
	case OpConst:
		return constNode{e.Value}, nil
	case OpParam:
		return paramNode{e.Index, e.Type}, nil
	case OpAnd:
		return &logicalNode{args: args, decisive: 0}, nil
	case OpOr:
		return &logicalNode{args: args, decisive: 1}, nil
	case OpCase:
		return &caseNode{e.Type, args}, nil
	case OpCoalesce:
		return &coalesceNode{e.Type, args}, nil
	case OpAttempt, OpFailure:
		return &attemptNode{e.Type, args[0], e.Op == OpFailure}, nil
	case OpRaise:
		return raiseNode{args[0], args[1]}, nil
	case OpCast:
		if kernel := builtin.Cast(e.Args[0].Type, e.Type, e.Name == truncating); kernel != nil {
			return &callNode{t: e.Type, kernel: kernel, args: args}, nil
		}
	case OpTryCast:
		if kernel := builtin.TryCast(e.Args[0].Type, e.Type); kernel != nil {
			return &callNode{t: e.Type, kernel: kernel, args: args}, nil
		}
	case OpHostCall:
		overload, err := hostOverloadOf(e, functions)
		if err != nil {
			return nil, err
		}
		return &callNode{t: e.Type, kernel: overload.Kernel, args: args, volatile: e.Volatile}, nil
	case OpCall:
		overload, err := overloadOf(e, functions)
		if err != nil {
			return nil, err
		}
		return withBound(e, &callNode{t: e.Type, kernel: overload.Kernel, args: args, volatile: e.Volatile}), nil
	}
	return nil, sqlerr.New(sqlerr.Internal, "cannot compile a %s expression of type %s", e.Op, e.Type)
}

// overloadOf finds again the overload that Call chose for e.
func overloadOf(e *Expr, functions *Registry) (*builtin.Overload, error) {
	types := typesOf(e.Args)
	if builtin.Lookup(e.Name) != nil {
		return lookup(e.Name, types, nil)
	}
	for decisive, suffix := range [...]string{allSuffix, anySuffix} {
		if operator, ok := strings.CutSuffix(e.Name, suffix); ok && isOperator(operator) {
			test, err := lookup(operator, []vector.Type{types[0], types[1].Element()}, nil)
			if err != nil {
				return nil, err
			}
			kernel := builtin.Quantified(operator, test.Kernel, int64(decisive))
			return &builtin.Overload{Traits: test.Traits | builtin.CalledOnNull, Kernel: kernel}, nil
		}
	}
	if functions == Unbound {
		return &builtin.Overload{}, nil
	}
	return lookup(e.Name, types, functions)
}
