// Package expr types and evaluates scalar SQL expressions, with the results and
// errors of PostgreSQL.
//
// A planner builds an Expr with Call, Cast and the other constructors, which
// resolve overloads and insert casts. Compile turns it into a form that computes
// a column from a batch. An error is raised only for a row that reaches the
// expression that causes it: AND, OR, CASE and COALESCE guard what follows.
//
// The sub-packages hold the functions themselves (builtin) and the logic of single types.
package expr

import "github.com/deltaloom/deltaloom/internal/data/vector"

// Op says what an Expr does. The strings are stored in plans.
type Op string

// The operations. Everything without evaluation rules of its own is a Call.
const (
	// OpColumn is input column Index.
	OpColumn Op = "column"
	// OpConst is the single value in Value.
	OpConst Op = "const"
	// OpParam is the statement's parameter Index, counting from 0.
	OpParam Op = "param"
	// OpCall applies the function or operator Name to Args, whose types pick the overload.
	OpCall Op = "call"
	// OpHostCall is OpCall for a function that the application has registered, whatever else has its name.
	OpHostCall Op = "host_call"
	// OpCast converts Args[0] to Type.
	OpCast Op = "cast"
	// OpTryCast converts Args[0] to Type as an explicit cast does, and gives NULL where that would fail.
	OpTryCast Op = "try_cast"
	// OpAnd and OpOr evaluate each of Args only for rows that earlier ones left open.
	OpAnd Op = "and"
	OpOr  Op = "or"
	// OpCase takes pairs of condition and result, then the ELSE result.
	OpCase Op = "case"
	// OpCoalesce evaluates each of Args only for rows that are still NULL.
	OpCoalesce Op = "coalesce"
	// OpIn tests Args[0] against the rest of Args.
	OpIn Op = "in"
	// OpAttempt, OpFailure and OpRaise put off an error. See Attempt, Failure and Raise.
	OpAttempt Op = "attempt"
	OpFailure Op = "failure"
	OpRaise   Op = "raise"
)

// Expr is a typed scalar expression over the columns of one batch. It is immutable.
type Expr struct {
	Op    Op
	Type  vector.Type
	Name  string         `json:",omitempty"`
	Index int            `json:",omitempty"`
	Value *vector.Vector `json:",omitempty"`
	Args  []*Expr        `json:",omitempty"`
	// Volatile marks a call that gives another value each time.
	Volatile bool `json:",omitempty"`

	// namesCollation is set, while a statement is bound, if COLLATE has decided the collation of Type.
	namesCollation bool
}

// Column refers to an input column.
func Column(index int, t vector.Type) *Expr { return &Expr{Op: OpColumn, Type: t, Index: index} }

// Const is the one value in value.
func Const(value *vector.Vector) *Expr { return &Expr{Op: OpConst, Type: value.Type, Value: value} }

// Param refers to a statement parameter, counting from 0.
func Param(index int, t vector.Type) *Expr { return &Expr{Op: OpParam, Type: t, Index: index} }
