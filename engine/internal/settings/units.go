package settings

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

type unit struct {
	name string
	size int64
}

const kilobyte = int64(1) << 10

// Units are listed from the largest down.
var (
	memoryUnits = []unit{{"TB", 1 << 40}, {"GB", 1 << 30}, {"MB", 1 << 20}, {"kB", kilobyte}, {"B", 1}}
	timeUnits   = []unit{
		{"d", int64(24 * time.Hour)}, {"h", int64(time.Hour)}, {"min", int64(time.Minute)},
		{"s", int64(time.Second)}, {"ms", int64(time.Millisecond)}, {"us", int64(time.Microsecond)},
	}
)

// parseUnits reads a number and perhaps a unit. Without one, the unit's size is scale.
func parseUnits(name, value string, units []unit, scale, least, most int64) (int64, error) {
	text := strings.TrimSpace(value)
	digits := strings.TrimRightFunc(text, unicode.IsLetter)
	number, err := strconv.ParseFloat(strings.TrimSpace(digits), 64)
	if err != nil {
		return 0, invalid(name, value)
	}
	if suffix := text[len(digits):]; suffix != "" {
		at := slices.IndexFunc(units, func(u unit) bool { return strings.EqualFold(u.name, suffix) })
		if at < 0 {
			return 0, invalid(name, value)
		}
		scale = units[at].size
	}
	amount := math.Round(number * float64(scale))
	if amount < float64(least) || amount > float64(most) {
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "%s is outside the valid range for parameter %q (%s .. %s)",
			value, name, formatUnits(least, units), formatUnits(most, units))
	}
	return int64(amount), nil
}

func formatUnits(amount int64, units []unit) string {
	for _, u := range units {
		if amount != 0 && amount%u.size == 0 {
			return strconv.FormatInt(amount/u.size, 10) + u.name
		}
	}
	return strconv.FormatInt(amount, 10)
}

// ParseBytes reads the value of an option that is a size, as work_mem is.
func ParseBytes(name, value string) (int64, error) {
	return parseUnits(name, value, memoryUnits, kilobyte, 64*kilobyte, 1<<50)
}
