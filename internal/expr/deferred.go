package expr

import (
	"errors"
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// A plan may compute an expression before it is known whether the query wants it for that row.
// It then carries any error along as a value, and raises it once the row turns out to count.

// Attempt is e, or NULL for a row on which e fails.
func Attempt(e *Expr) *Expr { return &Expr{Op: OpAttempt, Type: e.Type, Args: []*Expr{e}} }

// Failure is the error with which e fails for a row, or NULL.
func Failure(e *Expr) *Expr { return &Expr{Op: OpFailure, Type: vector.Bytea.Type(), Args: []*Expr{e}} }

// Raise is value, unless failure, which comes from Failure, is not NULL.
func Raise(failure, value *Expr) *Expr {
	return &Expr{Op: OpRaise, Type: value.Type, Args: []*Expr{failure, value}}
}

// failureFields is how many a failure has: the code, the hint and the message, with a zero byte between them.
const failureFields = 3

// attemptNode gives the values of its argument, or else its failures.
type attemptNode struct {
	t             vector.Type
	arg           node
	givesFailures bool
}

func (n *attemptNode) eval(s scope) (*vector.Vector, error) {
	values, err := n.arg.eval(s)
	switch {
	case err == nil && n.givesFailures:
		return vector.NewNulls(n.t, 1), nil
	case err == nil:
		return values, nil
	}
	cause, ok := errors.AsType[*sqlerr.Error](err)
	if !ok || cause.Code == sqlerr.Internal || s.env.Context != nil && s.env.Context.Err() != nil {
		return nil, err
	}
	if s.len > 1 {
		return n.evalHalves(s)
	}
	if !n.givesFailures {
		return vector.NewNulls(n.t, 1), nil
	}
	failure := vector.New(n.t, 1)
	failure.SetBytes(0, []byte(cause.Code+"\x00"+cause.Hint+"\x00"+cause.Message))
	return failure, nil
}

// evalHalves narrows a failure down to its rows, so that no row's result depends on its neighbours.
func (n *attemptNode) evalHalves(s scope) (*vector.Vector, error) {
	out, positions := vector.WithCapacity(n.t, s.len), vector.Sequence(s.len)
	for _, half := range [][]int32{positions[:s.len/2], positions[s.len/2:]} {
		values, err := n.eval(s.at(half))
		if err != nil {
			return nil, err
		}
		out.Append(spread(values, len(half)))
	}
	return out, nil
}

type raiseNode struct{ failure, value node }

func (n raiseNode) eval(s scope) (*vector.Vector, error) {
	failures, err := n.failure.eval(s)
	if err != nil {
		return nil, err
	}
	for i := range failures.Len() {
		if !failures.IsNull(i) {
			fields := strings.SplitN(string(failures.Bytes(i)), "\x00", failureFields)
			return nil, &sqlerr.Error{Code: fields[0], Hint: fields[1], Message: fields[2]}
		}
	}
	return n.value.eval(s)
}
