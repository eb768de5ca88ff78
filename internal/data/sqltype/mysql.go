package sqltype

import (
	"hash/fnv"
	"strconv"
	"strings"
	"sync"

	"github.com/deltaloom/deltaloom/internal/data/collation"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Collate gives a type the collation with a name.
func Collate(t vector.Type, name string) (vector.Type, error) {
	id, found := collation.Named(name)
	switch {
	case !t.HasStrings() && !t.IsInline():
		return t, sqlerr.New(sqlerr.DatatypeMismatch, "collations are not supported by type %s", t)
	case !found:
		return t, sqlerr.Unsupported("collation %q", name)
	}
	return t.Collated(id), nil
}

// mysqlVariant returns a type such as mysql.char(3).
func mysqlVariant(name string, kind vector.Kind, modifiers []int) (vector.Type, error) {
	bounds := map[vector.Kind][2]int{
		vector.Varchar: {1, 255}, vector.Bytea: {0, 255}, vector.Int2: {4, 4}, vector.Interval: {0, secondDigits}, vector.Float8: {0, 38},
	}[kind]
	if len(modifiers) != 1 || modifiers[0] < bounds[0] || modifiers[0] > bounds[1] {
		return invalidModifier("type %s takes one modifier between %d and %d", name, bounds[0], bounds[1])
	}
	return kind.MySQL(modifiers[0]), nil
}

// WithoutPadding returns values for a column of type t. It takes the spaces off their ends if that is MySQL's CHAR.
func WithoutPadding(v *vector.Vector, t vector.Type) *vector.Vector {
	if t.Kind != vector.Varchar || !t.IsMySQL() {
		return v
	}
	trimmed := &vector.Vector{Type: t, Words: make([]int64, v.Len()), Nulls: v.Nulls, Data: v.Data}
	for i, word := range v.Words {
		if length := len(strings.TrimRight(v.Text(i), " ")); length > 0 {
			trimmed.Words[i] = vector.Ref(int(word>>32), length)
		}
	}
	return trimmed
}

// inlineTypes holds each inline type once, by its SQLName, so that == works on them.
var inlineTypes sync.Map

// Inline returns MySQL's ENUM or SET, which its labels define where it is used. An ENUM's value
// is the number of its label, counting from 1, and a SET's has a bit for each member.
func Inline(labels []string, isSet bool) (vector.Type, error) {
	const mostMembers, inlineIDs = 63, 1 << 62
	user := &vector.UserType{
		Name: "enum", IsInline: true, IsSet: isSet, Positions: map[string]int64{},
		OID: Of(vector.Text).Catalog.OID, ArrayOID: Of(vector.Text).Catalog.ArrayOID,
	}
	quoted := make([]string, len(labels))
	for i, label := range labels {
		position := int64(i + 1)
		if isSet {
			user.Name, position = "set", 1<<i
		}
		switch _, seen := user.Positions[label]; {
		case seen:
			return invalidModifier("the label %q is given more than once", label)
		case isSet && (label == "" || strings.Contains(label, ",")):
			return invalidModifier("the member %q of a SET is empty or has a comma", label)
		case isSet && i == mostMembers:
			return vector.Type{}, sqlerr.Unsupported("a SET of more than %d members", mostMembers)
		}
		user.Labels = append(user.Labels, vector.Label{Text: label, Position: position, Serial: i})
		user.Positions[label], quoted[i] = position, "'"+strings.ReplaceAll(label, "'", "''")+"'"
	}
	user.SQLName = "mysql." + user.Name + "(" + strings.Join(quoted, ", ") + ")"
	hash := fnv.New64a()
	hash.Write([]byte(user.SQLName))
	user.ID = hash.Sum64() | inlineIDs
	shared, _ := inlineTypes.LoadOrStore(user.SQLName, user)
	return vector.Type{Kind: vector.Enum, User: shared.(*vector.UserType)}, nil
}

// IsInlineValue reports whether a number stands for a value of an inline type.
func IsInlineValue(t vector.Type, number int64) bool {
	if t.User.IsSet {
		return number>>len(t.User.Labels) == 0
	}
	return number >= 1 && number <= int64(len(t.User.Labels))
}

func appendMembers(dst []byte, set *vector.UserType, members int64) []byte {
	separator := ""
	for _, label := range set.Labels {
		if members&label.Position != 0 {
			dst, separator = append(append(dst, separator...), label.Text...), ","
		}
	}
	return dst
}

// parseInline takes any spelling of a label, and else a number.
func parseInline(v *vector.Vector, text string) error {
	value, found := findInline(v.Type, strings.TrimRight(text, " "))
	if !found {
		number, err := strconv.ParseInt(text, 10, 64)
		if err != nil || !IsInlineValue(v.Type, number) {
			return sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input value for %s: %q", v.Type.User.SQLName, text)
		}
		value = number
	}
	v.AppendWord(value)
	return nil
}

func findInline(t vector.Type, text string) (value int64, found bool) {
	if !t.User.IsSet {
		return findLabel(t, text)
	}
	if text == "" {
		return 0, true
	}
	for member := range strings.SplitSeq(text, ",") {
		bit, found := findLabel(t, member)
		if !found {
			return 0, false
		}
		value |= bit
	}
	return value, true
}

func findLabel(t vector.Type, text string) (position int64, found bool) {
	if position, found = t.User.Positions[text]; found {
		return position, true
	}
	for _, label := range t.User.Labels {
		if t.Collation().Compare(label.Text, text) == 0 {
			return label.Position, true
		}
	}
	return 0, false
}
