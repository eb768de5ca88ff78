package sqltype

import (
	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// Infinity returns the word of the latest value of a date or timestamp kind, and 0 for any other kind.
func Infinity(kind vector.Kind) int64 {
	switch kind {
	case vector.Date:
		return datetime.InfiniteDate
	case vector.Timestamp, vector.TimestampTZ:
		return datetime.InfiniteTimestamp
	}
	return 0
}

// IsInfinite reports whether v[i] is an infinite date or timestamp.
func IsInfinite(v *vector.Vector, i int) bool {
	infinite := Infinity(v.Type.Kind)
	return infinite != 0 && max(v.Words[i], -v.Words[i]) == infinite
}

// sinceMillennium returns v[i] as PostgreSQL sends it, whose infinities are the ends of the integers.
func sinceMillennium(v *vector.Vector, i int, epoch int64) int64 {
	word := v.Words[i]
	switch {
	case !IsInfinite(v, i):
		return word - epoch
	case word < 0:
		return word - 1
	}
	return word
}

// keepInfinity appends the infinity that is sent as an end of the integers, and reports whether a number is one.
func keepInfinity(v *vector.Vector, number int64) bool {
	infinite := Infinity(v.Type.Kind)
	if number != infinite && number != -infinite-1 {
		return false
	}
	v.AppendWord(max(number, -infinite))
	return true
}
