package catalog

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/settings"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// The values of auto_refresh_mode.
const (
	ModeAuto        = "auto"
	ModeIncremental = "incremental"
	ModeFull        = "full"
)

// KeepTotalsOption makes a new definition go on from the totals of the old one. It is about one statement, and is not stored.
const KeepTotalsOption = "keep_totals"

// OverridePrefix starts the name of an option that overrides a setting.
const OverridePrefix = "refresh_guc_"

// OverrideOptions are the options that start with OverridePrefix.
var OverrideOptions = []string{
	OverridePrefix + "work_mem", OverridePrefix + "max_parallel_workers", OverridePrefix + "statement_timeout",
}

var dynamicDefaults = map[string]string{
	"freshness": "0", "auto_refresh_enable": "true", "auto_refresh_mode": ModeAuto, "computing_resource": "local",
}

// Options are the options of a dynamic table.
type Options struct {
	Freshness  time.Duration
	Paused     bool
	Mode       string
	Serverless bool
	// Overrides has the values of settings during a refresh.
	Overrides map[string]string
}

// Equal reports whether two sets of options are the same.
func (o Options) Equal(other Options) bool {
	return o.Freshness == other.Freshness && o.Paused == other.Paused && o.Mode == other.Mode && o.Serverless == other.Serverless &&
		maps.Equal(o.Overrides, other.Overrides)
}

// Set gives an option a value.
func (o *Options) Set(option sqlparse.Option) (err error) {
	switch option.Name {
	case "freshness":
		o.Freshness, err = IntervalOption(option)
	case "auto_refresh_enable":
		var enabled bool
		enabled, err = BoolOption(option)
		o.Paused = !enabled
	case "auto_refresh_mode":
		o.Mode, err = ChoiceOption(option, ModeAuto, ModeIncremental, ModeFull)
	case "computing_resource":
		var resource string
		resource, err = ChoiceOption(option, "local", "serverless")
		o.Serverless = resource == "serverless"
	default:
		if !slices.Contains(OverrideOptions, option.Name) {
			return unknownDynamicOption(option)
		}
		name := strings.TrimPrefix(option.Name, OverridePrefix)
		_, err = settings.Defaults(0).With(name, option.Value)
		overrides := map[string]string{}
		maps.Copy(overrides, o.Overrides)
		overrides[name] = option.Value
		o.Overrides = overrides
	}
	return sqlerr.Locate(err, option.Pos())
}

// Reset gives an option its default.
func (o *Options) Reset(option sqlparse.Option) error {
	if value, ok := dynamicDefaults[option.Name]; ok {
		option.Value = value
		return o.Set(option)
	}
	if !slices.Contains(OverrideOptions, option.Name) {
		return unknownDynamicOption(option)
	}
	o.Overrides = maps.Clone(o.Overrides)
	delete(o.Overrides, strings.TrimPrefix(option.Name, OverridePrefix))
	return nil
}

func unknownDynamicOption(option sqlparse.Option) error {
	return UnknownOption(option, slices.Concat(slices.Collect(maps.Keys(dynamicDefaults)), OverrideOptions, ChangeOptions)...)
}

// IntervalOption returns the value of an option that is a length of time.
func IntervalOption(option sqlparse.Option) (time.Duration, error) {
	value := vector.WithCapacity(vector.Interval.Type(), 1)
	if err := expr.ParseAppend(value, option.Value, time.UTC); err != nil {
		return 0, sqlerr.WithHint(invalidOption(option), "use '0' or an interval such as '1 minutes'")
	}
	const day = float64(24 * time.Hour)
	interval := value.Interval(0)
	length := (30*float64(interval.Months)+float64(interval.Days))*day + float64(interval.Micros)*float64(time.Microsecond)
	if length < 0 || length >= math.MaxInt64 {
		return 0, sqlerr.WithHint(invalidOption(option), "it must be between 0 and 290 years")
	}
	return time.Duration(length), nil
}

// UnknownOption is the error for an option that is none of known.
func UnknownOption(option sqlparse.Option, known ...string) error {
	err := sqlerr.New(sqlerr.InvalidParameterValue, "unrecognized option %q", option.Name)
	if err = sqlerr.Suggest(err, option.Name, known); err.Hint == "" {
		err = sqlerr.WithHint(err, "the options are %s", strings.Join(slices.Sorted(slices.Values(known)), ", "))
	}
	return sqlerr.At(err, option.Pos())
}

func invalidOption(option sqlparse.Option) *sqlerr.Error {
	err := sqlerr.New(sqlerr.InvalidParameterValue, "invalid value for option %q: %q", option.Name, option.Value)
	return sqlerr.At(err, option.Pos())
}

// ChoiceOption returns the one of choices that is the option's value, ignoring case.
func ChoiceOption(option sqlparse.Option, choices ...string) (string, error) {
	value := strings.ToLower(option.Value)
	if slices.Contains(choices, value) {
		return value, nil
	}
	err := sqlerr.Suggest(invalidOption(option), value, choices)
	if err.Hint == "" {
		err = sqlerr.WithHint(err, "the values are %s", strings.Join(choices, ", "))
	}
	return "", err
}

// BoolOption returns the value of a boolean option.
func BoolOption(option sqlparse.Option) (bool, error) {
	if value, ok := expr.ParseBool(option.Value); ok {
		return value, nil
	}
	_, err := ChoiceOption(option, "true", "false")
	return false, err
}
