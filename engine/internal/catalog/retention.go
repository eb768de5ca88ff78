package catalog

import (
	"slices"
	"time"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Forgets reports whether a table has a retention, or has lost rows to one.
func (s Snapshot) Forgets(entry *Entry) bool {
	return entry.Kind == Table && (entry.Retention != 0 || s.Root.Object(entry.ID).Table.Forgotten() > 0)
}

// Forgetful returns a table that Forgets and from whose rows a dynamic table's result comes, or nil.
func (s Snapshot) Forgetful(entry *Entry) *Entry {
	inputs := project(entry.Dynamic.Inputs, s.Catalog.Entry)
	at := slices.IndexFunc(inputs, s.Forgets)
	if at < 0 && entry.Dynamic.KeepsTotals() {
		// The retention was reset before it forgot anything, but the totals are still not those of the query.
		at = slices.IndexFunc(inputs, func(input *Entry) bool { return input.AppendOnly })
	}
	if at < 0 {
		return nil
	}
	return inputs[at]
}

// RefuseForgetful returns an error if an action on a dynamic table needs rows that may be forgotten.
func (s Snapshot) RefuseForgetful(entry *Entry, action string) error {
	input := s.Forgetful(entry)
	if input == nil {
		return nil
	}
	err := sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cannot %s %s, because the retention of %s forgets rows that it has counted", action, entry, input)
	return sqlerr.WithHint(err, "to go on from its totals under a new query, use CREATE OR REPLACE DYNAMIC TABLE %[1]s WITH (keep_totals = true); "+
		"to keep only what the remaining rows give, run REFRESH OVERWRITE TABLE %[1]s WITH (force = true), "+
		"or replace it WITH (force = true)", entry.SQLName())
}

const microsecondsPerDay = int64(24 * time.Hour / time.Microsecond)

// eventTime returns the slot of the event time, and the microseconds that one step of its values is.
func (e *Entry) eventTime() (slot int, unit int64) {
	column := e.Columns[e.Position(e.EventTime)]
	if column.Type.Kind == vector.Date {
		return column.Slot, microsecondsPerDay
	}
	return column.Slot, 1
}

// RetentionLimit returns the slot of the event time, and the lowest value there that is kept at a time.
// A value without a time zone is taken as UTC, and a date is kept until all of its day is too old.
func (e *Entry) RetentionLimit(now int64) (slot int, limit int64) {
	slot, unit := e.eventTime()
	cutoff := now - e.Retention.Microseconds()
	return slot, (cutoff - (cutoff%unit+unit)%unit) / unit
}

// UntilExpiry returns how long, up to most, a row with an event time is still kept, or 0.
func (e *Entry) UntilExpiry(eventTime, now int64, most time.Duration) time.Duration {
	if _, limit := e.RetentionLimit(now); eventTime < limit {
		return 0
	} else if _, later := e.RetentionLimit(now + most.Microseconds()); eventTime >= later {
		return most
	}
	_, unit := e.eventTime()
	return time.Duration((eventTime+1)*unit-now)*time.Microsecond + e.Retention
}

// IsPrimaryData reports whether a dynamic table holds rows that its query could not give again.
func (s Snapshot) IsPrimaryData(entry *Entry) bool {
	return entry.Dynamic != nil && s.Root.Object(entry.ID).Derived != nil && (len(entry.Dynamic.Dimensions) != 0 || s.HasCountedForgotten(entry))
}

// HasCountedForgotten reports whether a dynamic table has been built over a table that has since lost rows, or had by then.
// Totals that were kept from an earlier query count as such.
func (s Snapshot) HasCountedForgotten(entry *Entry) bool {
	hasForgotten := func(id uint64) bool { return s.Root.Object(id).Table.Forgotten() > 0 }
	return s.Root.Object(entry.ID).Derived != nil && (slices.ContainsFunc(entry.Dynamic.Inputs, hasForgotten) || entry.Dynamic.KeepsTotals())
}
