// Package sqltype defines each SQL type, in a file of its own: its names and modifiers, its text and binary
// forms, its Arrow and Go mappings, and its row in the catalog. The rest of the engine looks these up with Of.
//
// Two things lie elsewhere. A type's stored number and representation, from which its order and its keys follow,
// are a line in package vector. Its operators, functions and casts are kernels in package builtin.
//
// Whatever reads a value appends it to a vector, held to the range and modifiers of the vector's type, and on
// failure appends nothing. No input makes that panic. A nil zone is UTC.
package sqltype

import (
	"cmp"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/jsonb"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// Definition is what the engine knows of one kind of type. A nil function has the default that its comment names.
type Definition struct {
	Kind vector.Kind
	// Name is that in pg_type. Aliases are the others that SQL takes.
	Name    string
	Aliases []string
	// Now names the function, such as current_date, that gives now() as this type.
	Now       string
	Modifiers Modifiers

	// Family is the kind that wins ties among types that all convert to each other, and is Kind if left out.
	// Within a family, a cast to a higher Rank is implicit, and any other is an assignment cast.
	Family vector.Kind
	Rank   int
	// LacksExtremes is set if PostgreSQL has no min and max for the type.
	LacksExtremes bool
	// LacksEquality is set if it has no comparisons either, so that nothing can be grouped, sorted or indexed by it.
	LacksEquality bool

	Text    TextForm
	Binary  BinaryForm
	Arrow   ArrowMapping
	Go      GoMapping
	Catalog CatalogRow
}

// Modifiers describes the numbers after a type's name. The zero value allows none.
type Modifiers struct {
	// Most is how many there can be.
	Most  int
	Apply func(kind vector.Kind, modifiers []int) (vector.Type, error)
	// Pack and Unpack convert to and from PostgreSQL's typmod.
	Pack   func(t vector.Type) int32
	Unpack func(typmod int32) []int
}

// TextForm is a type's input and output. Here and below, v[i] is not NULL.
type TextForm struct {
	Append func(dst []byte, v *vector.Vector, i int, zone *time.Location) []byte
	// Cast is what a cast to text gives. The default is Append.
	Cast func(dst []byte, v *vector.Vector, i int, zone *time.Location) []byte
	// Parse finds in book any zone that the text names.
	Parse func(v *vector.Vector, text string, zone *time.Location, book *datetime.ZoneBook) error
	// JSON is what to_jsonb gives for a value that holds no others. The default is the text as a string.
	JSON func(v *vector.Vector, i int, zone *time.Location) jsonb.Value
}

// BinaryForm is a type's form in PostgreSQL's protocol, which depends on no setting. The default is its text.
type BinaryForm struct {
	// Size is the length that Parse can rely on, or 0 if that varies.
	Size   int16
	Append func(dst []byte, v *vector.Vector, i int) []byte
	Parse  func(v *vector.Vector, data []byte) error
}

// ArrowMapping says how a type travels in Arrow and Parquet.
type ArrowMapping struct {
	// Type is what a column is exported as. The default is a string that has the text form.
	Type func(t vector.Type) arrow.DataType
	// Export returns the buffer of values, if that type has a fixed width.
	Export func(v *vector.Vector, to arrow.DataType) ([]byte, error)
	// Import returns nil if out's type cannot take source's. The default takes strings.
	Import func(source arrow.Array, out *vector.Vector, zone *time.Location) Appender
	// InferredFrom lists the Arrow types that become this one when a file decides a column's type.
	InferredFrom []arrow.Type
	// TextInParquet is set if few readers know Parquet's form of the type.
	TextInParquet bool
}

// GoMapping says which Go values a type converts to and from, besides a string that has its text form.
type GoMapping struct {
	// Value is what an interface receives. The default is the string.
	Value func(v *vector.Vector, i int, zone *time.Location) any
	// ScanType is what database/sql is told to scan into. The default is string.
	ScanType reflect.Type

	// These are nil if there is no such conversion.
	ToTime       func(v *vector.Vector, i int, zone *time.Location) time.Time
	FromTime     func(v *vector.Vector, value time.Time) error
	ToDuration   func(v *vector.Vector, i int) (time.Duration, error)
	FromDuration func(v *vector.Vector, value time.Duration) error
	// TakesBytes reports whether a []byte is the value itself. By default it is the text form.
	TakesBytes func(value []byte) bool
}

// CatalogRow has PostgreSQL's facts about a type, which clients take for granted.
type CatalogRow struct {
	OID, ArrayOID uint32
	// Category, Align and Storage are letters of pg_type.
	Category, Align, Storage byte
	Preferred                bool
	// FunctionPrefix starts the names of its input and output functions. The default is Name and an underscore.
	FunctionPrefix string
	// Measures gives the columns of information_schema.columns that depend on the type, such as numeric_scale.
	Measures func(t vector.Type) map[string]any
}

var (
	definitions [math.MaxUint8 + 1]Definition
	// builtIn has the types that SQL can name, in order of OID.
	builtIn []*Definition
	kinds   []vector.Kind
)

// Of returns the definition of a kind. It costs an index into an array.
func Of(kind vector.Kind) *Definition { return &definitions[kind] }

// BuiltIn lists the types that have a name and an OID of their own, in order of OID. Callers must not change the list.
func BuiltIn() []*Definition { return builtIn }

// Kinds lists every kind that is defined, in bigEndian. Callers must not change the list.
func Kinds() []vector.Kind { return kinds }

// define fills in a definition's defaults and registers it.
func define(d Definition) {
	d.Family = cmp.Or(d.Family, d.Kind)
	d.Catalog.FunctionPrefix = cmp.Or(d.Catalog.FunctionPrefix, d.Name+"_")
	if d.Text.Cast == nil {
		d.Text.Cast = d.Text.Append
	}
	if d.Text.JSON == nil {
		d.Text.JSON = textAsJSON
	}
	if d.Binary.Append == nil {
		d.Binary.Append = func(dst []byte, v *vector.Vector, i int) []byte { return d.Text.Append(dst, v, i, nil) }
		d.Binary.Parse = func(v *vector.Vector, data []byte) error { return Parse(v, string(data), nil) }
	}
	if d.Arrow.Type == nil {
		d.Arrow.Type = always(arrow.BinaryTypes.String)
	}
	if d.Arrow.Import == nil {
		d.Arrow.Import = importText
	}
	if d.Go.ScanType == nil {
		d.Go.ScanType = reflect.TypeFor[string]()
	}
	definitions[d.Kind], kinds = d, append(kinds, d.Kind)
	slices.Sort(kinds)
	if d.Catalog.OID != 0 {
		builtIn = append(builtIn, Of(d.Kind))
		slices.SortFunc(builtIn, func(a, b *Definition) int { return cmp.Compare(a.Catalog.OID, b.Catalog.OID) })
		index(Of(d.Kind))
	}
}
