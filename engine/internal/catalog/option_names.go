package catalog

import (
	"maps"
	"slices"
)

// DynamicOptionNames lists the options that Options.Set takes.
func DynamicOptionNames() []string {
	return append(slices.Sorted(maps.Keys(dynamicDefaults)), OverrideOptions...)
}
