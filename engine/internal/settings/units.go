package settings

import (
	"math"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/support/units"
)

// parseUnits reads a number and perhaps a unit. Without one, the unit's size is scale.
func parseUnits(name, value string, known []units.Unit, scale, least, most int64) (int64, error) {
	amount, ok := units.Parse(value, known, scale)
	if !ok {
		return 0, invalid(name, value)
	}
	amount = math.Round(amount)
	if amount < float64(least) || amount > float64(most) {
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "%s is outside the valid range for parameter %q (%s .. %s)",
			value, name, units.Format(least, known), units.Format(most, known))
	}
	return int64(amount), nil
}

// ParseBytes reads the value of an option that is a size, as work_mem is.
func ParseBytes(name, value string) (int64, error) {
	return parseUnits(name, value, units.Memory, units.Kilobyte, 64*units.Kilobyte, 1<<50)
}
