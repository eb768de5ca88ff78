package engine

import (
	"reflect"
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/statement"
	"github.com/deltaloom/deltaloom/internal/convert/govalue"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// WithFunction makes a Go function callable from SQL. It returns one value and
// perhaps an error. Its parameters and result are booleans, integers (bigint),
// floats (double precision), strings, []byte, time.Time (timestamptz) or
// time.Duration (interval). A pointer to one of those can be NULL; a NULL for
// any other parameter makes the result NULL without a call.
//
// Dynamic tables rely on the function giving the same result for the same
// arguments, in every run of the program. It may be called concurrently.
func WithFunction(name string, function any) Option { return withFunction(name, function, false) }

// WithVolatileFunction is WithFunction for a function whose result can differ
// between calls. A query that uses one is not maintained incrementally.
func WithVolatileFunction(name string, function any) Option {
	return withFunction(name, function, true)
}

func withFunction(name string, function any, volatile bool) Option {
	return tuning.Func(func(config *tuning.Config) error {
		body := reflect.ValueOf(function)
		if body.Kind() != reflect.Func || body.IsNil() {
			return sqlerr.New(sqlerr.InvalidParameterValue, "function %q must be a func, and is %T", name, function)
		}
		signature := body.Type()
		returnsError := signature.NumOut() == 2 && signature.Out(1) == reflect.TypeFor[error]()
		if signature.IsVariadic() || signature.NumOut() != 1 && !returnsError {
			return sqlerr.New(sqlerr.InvalidParameterValue, "function %q must have fixed parameters and return a value and perhaps an error", name)
		}
		f := expr.Function{Name: name, Result: statement.NaturalType(signature.Out(0)), Volatile: volatile, CalledOnNull: true, Row: caller(body)}
		for parameter := range signature.Ins() {
			f.Args = append(f.Args, statement.NaturalType(parameter))
		}
		return config.Functions.Register(f)
	})
}

func caller(body reflect.Value) func(args []*vector.Vector, row int, out *vector.Vector) error {
	signature := body.Type()
	return func(args []*vector.Vector, row int, out *vector.Vector) error {
		values := make([]reflect.Value, len(args))
		for i, arg := range args {
			if arg.IsNull(row) && signature.In(i).Kind() != reflect.Pointer {
				out.AppendNull()
				return nil
			}
			value := reflect.New(signature.In(i))
			if err := govalue.Scan(value.Interface(), arg, row, time.UTC); err != nil {
				return err
			}
			values[i] = value.Elem()
		}
		results := body.Call(values)
		if len(results) == 2 && !results[1].IsNil() {
			return results[1].Interface().(error)
		}
		return govalue.Append(out, results[0].Interface(), time.UTC)
	}
}
