package expr

import (
	"time"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// AppendText appends PostgreSQL's output form of v[i], which is nothing for NULL. A nil zone is UTC.
func AppendText(dst []byte, v *vector.Vector, i int, zone *time.Location) []byte {
	return sqltype.AppendText(dst, v, i, zone)
}

// ParseAppend appends to v the value that text spells, held to the modifiers of
// v's type. On failure it appends nothing. Errors keep no reference to text.
func ParseAppend(v *vector.Vector, text string, zone *time.Location) error {
	return sqltype.Parse(v, text, zone)
}

// ParseBool reads text as the type boolean does.
func ParseBool(text string) (value, ok bool) {
	parsed := vector.WithCapacity(vector.Bool.Type(), 1)
	if ParseAppend(parsed, text, nil) != nil {
		return false, false
	}
	return parsed.Words[0] != 0, true
}

// LoadZone returns the time zone for a value of the TimeZone setting.
func LoadZone(name string) (*time.Location, error) { return datetime.LoadZone(name) }

// IsDateUnit reports whether name is a unit, such as day, that the date functions take.
func IsDateUnit(name string) bool {
	_, err := datetime.ParseUnit(name)
	return err == nil
}
