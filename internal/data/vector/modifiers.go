package vector

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/collation"
)

// A type that is no numeric keeps these in its Scale.
const (
	collationBits = 0xFF
	mysqlBit      = 0x100
)

func (t Type) flags() int16 {
	if t.Kind == Numeric || t.Elem == Numeric {
		return 0
	}
	return t.Scale
}

// HasStrings reports whether t is a string or an array of them.
func (t Type) HasStrings() bool { return t.Kind.IsString() || t.Elem.IsString() }

// Collation returns that of a string, of an array's strings, or of the labels of an enum.
func (t Type) Collation() collation.ID { return collation.ID(t.flags() & collationBits) }

// IsCollated reports whether t has strings that do not compare by their bytes.
func (t Type) IsCollated() bool {
	if t.HasStrings() {
		return t.Scale&collationBits != 0
	}
	return t.Kind == Citext || t.Elem == Citext || t.Precision == 0 && (t.Kind == Char || t.Elem == Char)
}

// Collated returns a type that can have a collation with that one.
func (t Type) Collated(id collation.ID) Type {
	t.Scale = t.Scale&^collationBits | int16(id)
	return t
}

// IsMySQL reports whether t is the variant of its kind that stands for a type of MySQL.
func (t Type) IsMySQL() bool { return t.flags()&mysqlBit != 0 }

// mysqlVariants has the name of each kind's variant, and by how much Precision exceeds its modifier.
var mysqlVariants = map[Kind]struct {
	name   string
	offset int32
}{
	Varchar:  {"mysql.char", 0},   // has no spaces at its end
	Bytea:    {"mysql.binary", 1}, // is filled up with zero bytes
	Int2:     {"mysql.year", 0},   // is given two digits for four
	Interval: {"mysql.time", 1},   // keeps so many digits of a second
	Float8:   {"mysql.double", 1}, // is written with so many decimals
}

// MySQLKind returns the kind whose variant has a name, or Unknown.
func MySQLKind(name string) Kind {
	for kind, variant := range mysqlVariants {
		if variant.name == name {
			return kind
		}
	}
	return Unknown
}

// MySQL returns the kind's variant with a modifier.
func (k Kind) MySQL(modifier int) Type {
	return Type{Kind: k, Scale: mysqlBit, Precision: int32(modifier) + mysqlVariants[k].offset}
}

// MySQLModifier undoes Kind.MySQL.
func (t Type) MySQLModifier() int { return int(t.Precision - mysqlVariants[t.Kind].offset) }

// Declaration spells all of a type, where String gives the name that PostgreSQL's clients know.
func (t Type) Declaration() string {
	name := t.String()
	switch {
	case t.Kind == Array && (t.IsInline() || t.IsMySQL()):
		name = t.Element().Collated(collation.Bytes).Declaration() + "[]"
	case t.IsInline():
		name = t.User.SQLName
	case cmp.Or(t.Elem, t.Kind) == Char && t.Precision == 0: // Without a length, character means character(1).
		name = strings.Replace(name, "character", "bpchar", 1)
	case t.IsMySQL():
		name = fmt.Sprintf("%s(%d)", mysqlVariants[t.Kind].name, t.MySQLModifier())
	}
	if id := t.Collation(); id != collation.Bytes {
		name += " COLLATE " + id.String()
	}
	return name
}
