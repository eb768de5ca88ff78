// Package bytesize reads amounts of memory as people write them.
package bytesize

import (
	"errors"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// units are powers of 1024, as in PostgreSQL.
var units = map[string]float64{
	"b": 1, "kb": 1 << 10, "kib": 1 << 10, "mb": 1 << 20, "mib": 1 << 20,
	"gb": 1 << 30, "gib": 1 << 30, "tb": 1 << 40, "tib": 1 << 40,
}

// Parse returns the bytes in a size such as "512MB".
func Parse(text string) (int64, error) {
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	size := number * units[strings.ToLower(text[len(digits):])]
	if err != nil || !(size >= 1 && size < math.MaxInt64) {
		return 0, errors.New("use a positive number and a unit, such as 512MB or 2GB")
	}
	return int64(size), nil
}
