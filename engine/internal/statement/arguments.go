package statement

import (
	"reflect"
	"slices"
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/internal/convert/govalue"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// bind returns a statement's plan and converts its arguments. As in PostgreSQL
// a parameter's type follows from its use. Where that gives none, or one that
// the argument does not fit, the argument's Go type decides.
func (x *execution) bind(statement *Statement, args []any) (*compiled, error) {
	c, err := x.planOf(statement)
	if err == nil {
		if len(args) < len(c.params) || len(args) > len(c.params) && !statement.isOneOfSeveral {
			return nil, errArgumentCount(len(c.params), len(args))
		}
		err = x.setParams(c, args)
	}
	if err == nil && statement.Signature != nil {
		err = statement.Signature.check(x, statement, c)
	}
	if err == nil || len(args) == 0 || statement.Signature != nil {
		return c, err
	}
	typed, retryErr := x.compile(statement.action.(planned), naturalTypes(args))
	if retryErr != nil || len(typed.params) > len(args) || x.setParams(typed, args) != nil {
		return nil, err
	}
	return typed, nil
}

func errArgumentCount(wanted, given int) error {
	return sqlerr.New(sqlerr.UndefinedParameter, "the statement has %d parameters, but %d arguments were given", wanted, given)
}

func (x *execution) setParams(c *compiled, args []any) error {
	x.env.Params = slices.Grow(x.fewParams[:0], len(c.params))
	for i, t := range c.params {
		var value *vector.Vector
		arg, err := x.argument(args[i], t)
		if err == nil {
			value, err = govalue.FromGo(arg, t, x.env.Zone)
		}
		if err != nil {
			return failure.Within(err, "argument $%d", i+1)
		}
		x.env.Params = append(x.env.Params, value)
	}
	return nil
}

func naturalTypes(args []any) []vector.Type {
	types := make([]vector.Type, len(args))
	for i, arg := range args {
		if arg != nil {
			types[i] = NaturalType(reflect.TypeOf(arg))
		}
		if types[i].Kind == vector.Text {
			// A string can spell a value of any type.
			types[i] = vector.Type{}
		}
	}
	return types
}

// NaturalType returns the SQL type that corresponds to a Go type, or Unknown.
func NaturalType(t reflect.Type) vector.Type {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		return vector.TimestampTZ.Type()
	case t == reflect.TypeFor[time.Duration]():
		return vector.Interval.Type()
	case kind == reflect.Bool:
		return vector.Bool.Type()
	case kind >= reflect.Int && kind <= reflect.Uint64:
		return vector.Int8.Type()
	case kind == reflect.Float32, kind == reflect.Float64:
		return vector.Float8.Type()
	case kind == reflect.String:
		return vector.Text.Type()
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return vector.Bytea.Type()
	}
	return vector.Type{}
}
