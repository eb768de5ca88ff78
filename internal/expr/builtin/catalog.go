// Package builtin holds the operators, functions and casts of SQL, each as a
// kernel that computes a whole column. It knows nothing of expression trees.
//
// A kernel fails only for a row whose arguments cause the failure, never changes
// its arguments, and is safe for concurrent use.
package builtin

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/support/effort"
)

// Kinds that only an Overload's signature has.
const (
	// AnyElement and AnyArray stand for one type that is not an array, and for arrays of it.
	AnyElement vector.Kind = 100 + iota
	AnyArray
	// Any takes each argument as it is.
	Any
	// AnyEnum is AnyElement for enums alone.
	AnyEnum
)

// Call is one use of a kernel.
type Call struct {
	// Args each hold Len values, or one that stands for them all.
	Args []*vector.Vector
	Len  int
	// Type is the type of the result.
	Type vector.Type
	// Now is when the transaction began, and SinceNow how much later the statement did.
	Now, SinceNow int64
	Zone          *time.Location
	Meaning
	// Session is for the overloads that are InSession.
	Session any
	// Effort is for the kernels that can take more than linear time.
	Effort effort.Meter

	// hasLarge is set if an argument has a large value, and hasRepeats if a row stands for several.
	hasLarge, hasRepeats bool
}

// Kernel returns Len values.
type Kernel func(c *Call) (*vector.Vector, error)

// Traits are what a planner needs to know of an overload.
type Traits uint8

// The traits.
const (
	// Total overloads never fail.
	Total Traits = 1 << iota
	// CalledOnNull overloads can give a value although an argument is NULL.
	CalledOnNull
	// Volatile overloads give another value each time.
	Volatile
	// InSession overloads read the catalog or the settings of the session that calls them.
	InSession
	// FailsRarely marks a Total overload that does refuse odd values, such as infinite dates. A planner may
	// move it as if it did not, but must keep it from the rows that FILTER leaves out.
	FailsRarely
)

// Overload is one signature of a function or operator.
type Overload struct {
	Params []vector.Type
	// Variadic repeats the last parameter one or more times.
	Variadic bool
	Result   vector.Type
	Traits   Traits
	Kernel   Kernel
	// Set replaces Result and Kernel for a function that returns rows.
	Set *SetFunction
}

// Param returns the type of argument i.
func (o *Overload) Param(i int) vector.Type { return o.Params[min(i, len(o.Params)-1)] }

// Lookup returns the overloads of a name.
func Lookup(name string) []*Overload { return overloads()[name] }

// Names returns the names of all functions and operators.
func Names() []string { return slices.Collect(maps.Keys(overloads())) }

type catalog map[string][]*Overload

// ownFunctions lets a file add the functions of one type from its init, with no change to the list below.
var ownFunctions []func(catalog)

var overloads = sync.OnceValue(func() catalog {
	c := catalog{}
	c.addComparisons()
	c.addIntegers()
	c.addFloats()
	c.addNumerics()
	c.addSeries()
	c.addText()
	c.addLike()
	c.addRegexps()
	c.addTime()
	c.addArrays()
	c.addJSON()
	c.addBinary()
	c.addFormatting()
	for _, add := range ownFunctions {
		add(c)
	}
	return c
})

var signatureKinds = map[string]vector.Kind{"anyelement": AnyElement, "anyarray": AnyArray, "any": Any, "anyenum": AnyEnum}

func signatureType(name string) vector.Type {
	elem, isArray := strings.CutSuffix(name, "[]")
	kind := cmp.Or(signatureKinds[elem], sqltype.KindNamed(elem))
	if kind == vector.Unknown {
		panic("builtin: a signature has the unknown type " + name)
	}
	if isArray {
		return vector.ArrayOf(kind)
	}
	return kind.Type()
}

// declare adds an overload for a signature such as "substr substring(text, int4, int4?)".
// It may have several names. A "?" marks a parameter that may be left out, and
// "..." one that repeats.
func (c catalog) declare(signature string, overload Overload) {
	names, params, _ := strings.Cut(strings.TrimSuffix(signature, ")"), "(")
	register := func(o Overload) {
		for name := range strings.FieldsSeq(names) {
			c[name] = append(c[name], &o)
		}
	}
	for param := range strings.FieldsSeq(strings.ReplaceAll(params, ",", "")) {
		param, optional := strings.CutSuffix(param, "?")
		if optional {
			register(overload)
		}
		param, overload.Variadic = strings.CutSuffix(param, "...")
		overload.Params = append(overload.Params, signatureType(param))
	}
	register(overload)
}

// kernel adds a kernel under a signature that ends with its result type.
func (c catalog) kernel(signature string, traits Traits, kernel Kernel) {
	head, result, _ := strings.Cut(signature, ") ")
	c.declare(head, Overload{Result: signatureType(result), Traits: traits, Kernel: kernel})
}

// define adds a function that is computed a row at a time.
func (c catalog) define(signature string, traits Traits, compute rowFunc) {
	c.kernel(signature, traits, func(call *Call) (*vector.Vector, error) {
		return eachRow(call, traits&CalledOnNull == 0, compute)
	})
}

// fallible adds a function that may fail, and is NULL if any argument is.
func (c catalog) fallible(signature string, compute rowFunc) { c.define(signature, 0, compute) }

// total adds a function that never fails, and is NULL if any argument is.
func (c catalog) total(signature string, compute rowFunc) { c.define(signature, Total, compute) }

// forType fills in the type that T stands for in a signature.
func forType(name, signature string) string { return strings.ReplaceAll(signature, "T", name) }
