// Package units reads and writes amounts of memory and time, as PostgreSQL's settings have them.
package units

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// Unit is a name for so many of the smallest amount.
type Unit struct {
	name string
	size int64
}

// Kilobyte is 1024 bytes.
const Kilobyte = int64(1) << 10

// Units are listed from the largest down.
var (
	Memory = []Unit{{"TB", 1 << 40}, {"GB", 1 << 30}, {"MB", 1 << 20}, {"kB", Kilobyte}, {"B", 1}}
	Time   = []Unit{
		{"d", int64(24 * time.Hour)}, {"h", int64(time.Hour)}, {"min", int64(time.Minute)},
		{"s", int64(time.Second)}, {"ms", int64(time.Millisecond)}, {"us", int64(time.Microsecond)},
	}
	binaryMemory = append([]Unit{{"TiB", 1 << 40}, {"GiB", 1 << 30}, {"MiB", 1 << 20}, {"KiB", Kilobyte}}, Memory...)
)

// Parse reads a number and perhaps one of the units, in any case. Without one, the unit's size is bare.
func Parse(text string, units []Unit, bare int64) (amount float64, ok bool) {
	text = strings.TrimSpace(text)
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	suffix := text[len(digits):]
	if suffix == "" {
		return number * float64(bare), err == nil
	}
	at := slices.IndexFunc(units, func(u Unit) bool { return strings.EqualFold(u.name, suffix) })
	if at < 0 {
		return 0, false
	}
	return number * float64(units[at].size), err == nil
}

// Format writes an amount in the largest of the units that divides it.
func Format(amount int64, units []Unit) string {
	for _, u := range units {
		if amount != 0 && amount%u.size == 0 {
			return strconv.FormatInt(amount/u.size, 10) + u.name
		}
	}
	return strconv.FormatInt(amount, 10)
}

// ParseSize returns the bytes in a size such as "512MB" or "2GiB", which has to name its unit.
func ParseSize(text string) (int64, error) {
	size, ok := Parse(text, binaryMemory, 0)
	if !ok || math.IsNaN(size) || size < 1 || size >= math.MaxInt64 {
		return 0, errors.New("use a positive number and a unit, such as 512MB or 2GB")
	}
	return int64(size), nil
}
