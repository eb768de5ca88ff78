package expr

import (
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr/builtin"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// node is a compiled expression.
type node interface {
	// eval returns a value for each row in scope, or one value that stands for all.
	eval(s scope) (*vector.Vector, error)
}

// scope is the rows of a batch that reach an expression. It is never empty.
// A position counts among those rows, where a row counts in the batch.
type scope struct {
	env  *Env
	cols []*vector.Vector
	// rows is nil if the scope is the whole batch.
	rows []int32
	len  int
}

var emptyEnv Env

func newScope(env *Env, b *vector.Batch) scope {
	if env == nil {
		env = &emptyEnv
	}
	return scope{env: env, cols: b.Cols, len: b.Len}
}

// only narrows the scope to increasing rows that are in it.
func (s scope) only(rows []int32) scope {
	if len(rows) != s.len {
		s.rows, s.len = rows, len(rows)
	}
	return s
}

// at narrows the scope to increasing positions.
func (s scope) at(positions []int32) scope {
	if s.rows != nil && len(positions) != s.len {
		return s.only(vector.Pick(s.rows, positions))
	}
	return s.only(positions)
}

// spread returns the result of a node as n values.
func spread(values *vector.Vector, n int) *vector.Vector {
	if values.Len() == n {
		return values
	}
	return values.Repeat(0, n)
}

type columnNode int

func (n columnNode) eval(s scope) (*vector.Vector, error) {
	if int(n) >= len(s.cols) {
		return nil, sqlerr.New(sqlerr.Internal, "an expression reads column %d of an input with %d", n, len(s.cols))
	}
	if s.rows == nil {
		return s.cols[n], nil
	}
	return s.cols[n].Take(s.rows), nil
}

type constNode struct{ value *vector.Vector }

func (n constNode) eval(scope) (*vector.Vector, error) { return n.value, nil }

type paramNode struct {
	index int
	t     vector.Type
}

func (n paramNode) eval(s scope) (*vector.Vector, error) {
	if n.index >= len(s.env.Params) || s.env.Params[n.index] == nil {
		return nil, sqlerr.New(sqlerr.UndefinedParameter, "there is no parameter $%d", n.index+1)
	}
	value := s.env.Params[n.index]
	if value.Type == n.t {
		return value, nil
	}
	// One parameter can be given different types by different uses.
	cast := builtin.Cast(value.Type, n.t, false)
	if cast == nil {
		return nil, sqlerr.New(sqlerr.DatatypeMismatch, "parameter $%d is of type %s, not %s", n.index+1, value.Type, n.t)
	}
	return cast(&builtin.Call{Args: []*vector.Vector{value}, Len: 1, Type: n.t, Zone: s.env.Zone})
}

type callNode struct {
	t        vector.Type
	kernel   builtin.Kernel
	args     []node
	volatile bool
}

func (n *callNode) eval(s scope) (*vector.Vector, error) {
	call := &builtin.Call{
		Args: make([]*vector.Vector, len(n.args)), Len: 1, Type: n.t,
		Now: s.env.Now, SinceNow: s.env.SinceNow, Zone: s.env.Zone, Meaning: s.env.Meaning, Session: s.env.Session,
	}
	if n.volatile {
		call.Len = s.len
	}
	for i, arg := range n.args {
		values, err := arg.eval(s)
		if err != nil {
			return nil, err
		}
		call.Args[i], call.Len = values, max(call.Len, values.Len())
	}
	call.Effort.Context = s.env.Context
	values, err := n.kernel.Run(call, n.volatile)
	if err == nil && n.t.IsCollated() {
		values = values.As(n.t) // A kernel may pass on an argument that has another collation.
	}
	return values, err
}
