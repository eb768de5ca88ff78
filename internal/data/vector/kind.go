package vector

import "math"

// Kind is a SQL type without its modifiers. The numbers are stored, so a new one goes at the end.
// Package sqltype has the rest of each kind's definition.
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
	Time
	Enum
	JSON
	JSONPath
	Record
	Char
	Citext
	Inet
	Cidr
	// KindCount is above every kind that can be stored.
	KindCount
)

// representation says what a value's word means. Storage, order and keys follow from it.
type representation uint8

const (
	// plainBytes refers to bytes in Data, and values are in the order of those.
	plainBytes representation = iota
	// structured refers to bytes in Data too, but package keys has an encoding for each such kind.
	structured
	// word is a signed integer, and values are in its order.
	word
	floatBits
	packedNumeric
)

// kinds has room for every number, so that a look-up needs no bounds check.
var kinds = [math.MaxUint8 + 1]struct {
	name           string
	representation representation
}{
	Unknown:     {"unknown", plainBytes},
	Bool:        {"boolean", word},
	Int2:        {"smallint", word},
	Int4:        {"integer", word},
	Int8:        {"bigint", word},
	Float4:      {"real", floatBits},
	Float8:      {"double precision", floatBits},
	Numeric:     {"numeric", packedNumeric},
	Text:        {"text", plainBytes},
	Varchar:     {"character varying", plainBytes},
	Bytea:       {"bytea", plainBytes},
	Date:        {"date", word},                        // days since 1970-01-01
	Timestamp:   {"timestamp without time zone", word}, // microseconds since 1970-01-01
	TimestampTZ: {"timestamp with time zone", word},    // the same, in UTC
	Interval:    {"interval", structured},
	UUID:        {"uuid", plainBytes},
	JSONB:       {"jsonb", structured},
	Array:       {"array", structured},
	Time:        {"time without time zone", word}, // microseconds since midnight
	Enum:        {"enum", word},                   // the Position of a Label
	JSON:        {"json", plainBytes},
	JSONPath:    {"jsonpath", plainBytes},
	Record:      {"record", structured},
	Char:        {"character", structured}, // with its padding
	Citext:      {"citext", structured},
	Inet:        {"inet", plainBytes}, // as package network lays it out
	Cidr:        {"cidr", plainBytes},
}

// IsInteger reports whether k is smallint, integer or bigint.
func (k Kind) IsInteger() bool { return k == Int2 || k == Int4 || k == Int8 }

// IsFloat reports whether k is real or double precision.
func (k Kind) IsFloat() bool { return k == Float4 || k == Float8 }

// IsString reports whether k is text or varchar.
func (k Kind) IsString() bool { return k == Text || k == Varchar }

// IsTextual reports whether k is a string, char or citext, whose bytes are all their own text.
func (k Kind) IsTextual() bool { return k.IsString() || k == Char || k == Citext }

// IsJSON reports whether k is json or jsonb.
func (k Kind) IsJSON() bool { return k == JSON || k == JSONB }

// IsWord reports whether values of k compare exactly as their words do.
func (k Kind) IsWord() bool { return kinds[k].representation == word }

// IsBytes reports whether every word of k refers to bytes in Data.
func (k Kind) IsBytes() bool { return kinds[k].representation <= structured }

// IsPlainBytes reports whether values of k compare exactly as their bytes do.
func (k Kind) IsPlainBytes() bool { return kinds[k].representation == plainBytes }
