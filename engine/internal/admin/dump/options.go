package dump

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
)

// withClause leaves out retention, as a table that has one cannot be dumped.
func withClause(entry *catalog.Entry) string {
	kept := *entry
	kept.Retention = 0
	if options := Options(&kept); len(options) != 0 {
		return " WITH (" + strings.Join(options, ", ") + ")"
	}
	return ""
}

// Options lists the options that differ from their defaults, each as "name = value".
func Options(entry *catalog.Entry) (options []string) {
	add := func(differs bool, name, value string) {
		if differs {
			options = append(options, name+" = "+value)
		}
	}
	add(entry.AppendOnly, "append_only", "true")
	add(entry.Collation != "", "collation", literal(entry.Collation))
	add(entry.EventTime != "", "event_time", literal(entry.EventTime))
	add(entry.Retention != 0, "retention", interval(entry.Retention))
	add(entry.Changes.Time != 0, "change_retention", interval(entry.Changes.Time))
	add(entry.Changes.Size != 0, "change_retention_size", fmt.Sprintf("'%dB'", entry.Changes.Size))
	if entry.Dynamic != nil {
		o := entry.Dynamic.Options
		add(o.Freshness != 0, "freshness", interval(o.Freshness))
		add(o.Paused, "auto_refresh_enable", "false")
		add(o.Mode != catalog.ModeAuto, "auto_refresh_mode", literal(o.Mode))
		add(o.Serverless, "computing_resource", "'serverless'")
		for _, name := range slices.Sorted(maps.Keys(o.Overrides)) {
			add(true, catalog.OverridePrefix+name, literal(o.Overrides[name]))
		}
	}
	return options
}

func interval(length time.Duration) string {
	for _, unit := range []struct {
		name string
		size time.Duration
	}{{"days", 24 * time.Hour}, {"minutes", time.Minute}, {"seconds", time.Second}, {"ms", time.Millisecond}} {
		if length%unit.size == 0 {
			return fmt.Sprintf("'%d %s'", length/unit.size, unit.name)
		}
	}
	return fmt.Sprintf("'%d microseconds'", length.Microseconds())
}
