// Package sqlerr defines the one error type that every layer reports: a
// SQLSTATE, a message, and the place in the SQL text that caused it.
package sqlerr

import (
	"errors"
	"fmt"
	"strings"
)

// Pos is a place in SQL text. Both fields count from 1, and Column counts
// characters. The zero value means no place.
type Pos struct {
	Line, Column int
}

// Error is a failure with a SQLSTATE.
type Error struct {
	// Code is the five-character SQLSTATE, as PostgreSQL assigns it.
	Code string
	// Message names the cause.
	Message string
	// Hint suggests a remedy, and may be empty.
	Hint string
	// Line and Column locate the cause in the SQL text, counting from 1.
	// They are 0 when the error has no place in it.
	Line, Column int
	// Object names what a row violates, and is empty in other errors.
	Object
	// Routine is the function of PostgreSQL that gives this error, where drivers go by that.
	Routine string

	cause error
	// original is the error that this one is an amended copy of.
	original *Error
}

// Object is a table, with the column or the constraint of it that an error is about.
type Object struct {
	SchemaName, TableName, ColumnName, ConstraintName string
}

// About returns the error with the names of what it is about.
func About(e *Error, object Object) *Error {
	named := e.copy()
	named.Object = object
	return named
}

// New formats an error. As with fmt.Errorf, %w records a cause.
func New(code, format string, args ...any) *Error {
	formatted := fmt.Errorf(format, args...)
	return &Error{Code: code, Message: formatted.Error(), cause: errors.Unwrap(formatted)}
}

// Unsupported refuses a construct by name.
func Unsupported(format string, args ...any) *Error {
	return New(FeatureNotSupported, "%s is not supported", fmt.Sprintf(format, args...))
}

func (e *Error) copy() *Error {
	amended := *e
	amended.original = e
	return &amended
}

// Is lets errors.Is find a sentinel that has been given a place, a hint or a prefix.
func (e *Error) Is(target error) bool { return e.original != nil && errors.Is(e.original, target) }

// At returns the error placed at pos, unless it has a place already.
func At(e *Error, pos Pos) *Error {
	if e.Line != 0 {
		return e
	}
	placed := e.copy()
	placed.Line, placed.Column = pos.Line, pos.Column
	return placed
}

// WithHint returns the error with a hint.
func WithHint(e *Error, format string, args ...any) *Error {
	hinted := e.copy()
	hinted.Hint = fmt.Sprintf(format, args...)
	return hinted
}

// Locate is At for any error. Errors of other types, and nil, pass through.
func Locate(err error, pos Pos) error {
	if e, ok := errors.AsType[*Error](err); ok {
		return At(e, pos)
	}
	return err
}

// CodeOf returns the SQLSTATE of err, or "" if it has none.
func CodeOf(err error) string {
	if e, ok := errors.AsType[*Error](err); ok {
		return e.Code
	}
	return ""
}

// Error returns the message with its place, hint and SQLSTATE.
func (e *Error) Error() string {
	var text strings.Builder
	if e.Line != 0 {
		fmt.Fprintf(&text, "line %d, column %d: ", e.Line, e.Column)
	}
	text.WriteString(e.Message)
	if e.Hint != "" {
		text.WriteString("; " + e.Hint)
	}
	text.WriteString(" (SQLSTATE " + e.Code + ")")
	return text.String()
}

// SQLState returns Code, under the method name that PostgreSQL drivers use.
func (e *Error) SQLState() string { return e.Code }

// Unwrap returns the underlying cause, if there is one.
func (e *Error) Unwrap() error { return e.cause }
