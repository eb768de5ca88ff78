package vector

import "fmt"

// Kind is a SQL type without its modifiers. The numbers are stored.
type Kind uint8

// The kinds. Unknown is the type of a literal or NULL that nothing has typed yet.
const (
	Unknown Kind = iota
	Bool
	Int2
	Int4
	Int8
	Float4
	Float8
	Numeric
	Text
	Varchar
	Bytea
	Date
	Timestamp
	TimestampTZ
	Interval
	UUID
	JSONB
	Array
)

var kindNames = [...]string{
	Unknown: "unknown", Bool: "boolean", Int2: "smallint", Int4: "integer", Int8: "bigint",
	Float4: "real", Float8: "double precision", Numeric: "numeric", Text: "text",
	Varchar: "character varying", Bytea: "bytea", Date: "date",
	Timestamp: "timestamp without time zone", TimestampTZ: "timestamp with time zone",
	Interval: "interval", UUID: "uuid", JSONB: "jsonb", Array: "array",
}

// Type is a SQL type. Types are comparable with ==.
type Type struct {
	Kind Kind
	// Elem is the kind of an array's elements. Arrays have one dimension.
	Elem Kind `json:",omitempty"`
	// Precision is p in numeric(p,s) and n in varchar(n), or 0 if unconstrained.
	// For timestamp(p) it is p+1.
	Precision int32 `json:",omitempty"`
	// Scale is s in numeric(p,s).
	Scale int16 `json:",omitempty"`
}

// Type returns the kind's unconstrained type.
func (k Kind) Type() Type { return Type{Kind: k} }

// ArrayOf returns the type of arrays of elem.
func ArrayOf(elem Kind) Type { return Type{Kind: Array, Elem: elem} }

// IsInteger reports whether k is smallint, integer or bigint.
func (k Kind) IsInteger() bool { return k == Int2 || k == Int4 || k == Int8 }

// IsFloat reports whether k is real or double precision.
func (k Kind) IsFloat() bool { return k == Float4 || k == Float8 }

// IsString reports whether k is text or varchar.
func (k Kind) IsString() bool { return k == Text || k == Varchar }

// IsWord reports whether values of k compare exactly as their words do.
func (k Kind) IsWord() bool {
	return k == Bool || k.IsInteger() || k == Date || k == Timestamp || k == TimestampTZ
}

// IsBytes reports whether every word of k refers to bytes in Data.
func (k Kind) IsBytes() bool { return !k.IsWord() && !k.IsFloat() && k != Numeric }

// HasOneSpelling reports whether equal values of the type are also identical,
// unlike -0 and 0, 1.0 and 1.00, or '1 day' and '24 hours'.
func (t Type) HasOneSpelling() bool {
	switch t.Kind {
	case Float4, Float8, Interval, JSONB:
		return false
	case Numeric:
		return t.Precision != 0
	case Array:
		return t.Elem.Type().HasOneSpelling()
	}
	return true
}

// String returns PostgreSQL's name for the type.
func (t Type) String() string {
	switch {
	case t.Kind == Array:
		return kindNames[t.Elem] + "[]"
	case t.Precision == 0:
		return kindNames[t.Kind]
	case t.Kind == Numeric:
		return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
	case t.Kind == Timestamp:
		return fmt.Sprintf("timestamp(%d) without time zone", t.Precision-1)
	case t.Kind == TimestampTZ:
		return fmt.Sprintf("timestamp(%d) with time zone", t.Precision-1)
	}
	return fmt.Sprintf("%s(%d)", kindNames[t.Kind], t.Precision)
}
