package datetime

import (
	"cmp"
	"math"
	"strings"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// The values that are later than all others. Their negations are earlier than all. DuckDB has the same in its files.
const (
	InfiniteDate      int64 = math.MaxInt32
	InfiniteTimestamp int64 = math.MaxInt64
)

// ErrInfiniteDifference is the error for the time between two values of which one is infinite.
var ErrInfiniteDifference = sqlerr.New(sqlerr.DatetimeOverflow, "cannot subtract infinite dates or timestamps")

// IsInfinite reports whether a timestamp is.
func IsInfinite(micros int64) bool {
	return micros == InfiniteTimestamp || micros == -InfiniteTimestamp
}

// IsInfiniteDate reports whether a date is.
func IsInfiniteDate(days int64) bool { return days == InfiniteDate || days == -InfiniteDate }

// InfinityLike returns InfiniteDate or InfiniteTimestamp with the sign of a value.
func InfinityLike(infinite, value int64) int64 { return int64(cmp.Compare(value, 0)) * infinite }

func appendInfinity(dst []byte, value int64) []byte {
	if value < 0 {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}

// orInfinity returns the infinity that a text spells, or else the error from reading it as a finite value.
func (r *reader) orInfinity(infinite int64) (int64, error) {
	word, isNegative := strings.CutPrefix(strings.TrimSpace(r.text), "-")
	switch {
	case !strings.EqualFold(strings.TrimSpace(word), "infinity"):
		return 0, r.err
	case isNegative:
		return -infinite, nil
	}
	return infinite, nil
}
