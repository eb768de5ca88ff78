package datetime

import (
	"encoding/binary"
	"fmt"
	"slices"
	"time"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Go reads a zone's file but cannot write one, so this file works the rules out from the
// zone's answers. The result depends only on those, and not on how a system lays its files out.

const (
	// Changes of the clocks are listed up to this year. From there on a yearly rule gives them.
	lastListedYear = 2100
	// calendarCycle is a number of years that has a leap year and a common one starting on every weekday.
	calendarCycle = 28
	secondsPerDay = Day / Second
)

// clockSetting is how a zone's clocks stand between two changes.
type clockSetting struct {
	name   string
	offset int
}

type clockChange struct {
	at       int64
	from, to clockSetting
}

func settingAt(t time.Time) clockSetting {
	name, offset := t.Zone()
	return clockSetting{name, offset}
}

func newYear(year int, zone *time.Location) time.Time {
	return time.Date(year, time.January, 1, 0, 0, 0, 0, time.UTC).In(zone)
}

func changesBetween(from, until time.Time) (changes []clockChange) {
	for t := from; ; {
		_, next := t.ZoneBounds()
		if !next.IsZero() && !next.After(t) {
			// Under a yearly rule, ZoneBounds ends a leap year a day early.
			next = t.Add(24 * time.Hour)
		}
		if next.IsZero() || !next.Before(until) {
			return changes
		}
		if change := (clockChange{next.Unix(), settingAt(t), settingAt(next)}); change.from != change.to {
			changes = append(changes, change)
		}
		t = next
	}
}

// rulesOf returns a zone as a TZif file (RFC 8536) that gives the same offsets and abbreviations.
func rulesOf(zone *time.Location) ([]byte, error) {
	start, end := newYear(1, zone), newYear(lastListedYear+1, zone)
	yearly, ok := yearlyRule(changesBetween(end, newYear(lastListedYear+1+calendarCycle, zone)))
	if !ok {
		return nil, sqlerr.Unsupported("a dynamic table in time zone %q, whose clocks follow no yearly rule,", zone)
	}
	changes := changesBetween(start, end)
	// The first setting is for the time before any change, and no change may refer to it.
	settings := []clockSetting{settingAt(start)}
	var times, choices, records, names []byte
	for _, change := range changes {
		if !slices.Contains(settings[1:], change.to) {
			settings = append(settings, change.to)
		}
		times = binary.BigEndian.AppendUint64(times, uint64(change.at))
		choices = append(choices, byte(1+slices.Index(settings[1:], change.to)))
	}
	for _, setting := range settings {
		records = append(binary.BigEndian.AppendUint32(records, uint32(setting.offset)), 0, byte(len(names)))
		names = append(append(names, setting.name...), 0)
	}
	// The block for 32-bit readers is left empty.
	headers := append(tzifHeader(0, 0, 0), tzifHeader(len(changes), len(settings), len(names))...)
	return slices.Concat(headers, times, choices, records, names, []byte("\n"+yearly+"\n")), nil
}

func tzifHeader(changes, settings, nameBytes int) []byte {
	const reservedBytes = 15
	header := append([]byte("TZif3"), make([]byte, reservedBytes)...)
	for _, count := range []int{0, 0, 0, changes, settings, nameBytes} {
		header = binary.BigEndian.AppendUint32(header, uint32(count))
	}
	return header
}

// yearlyRule returns the POSIX TZ text that gives the changes of a whole calendar cycle, or "" if there are none.
func yearlyRule(changes []clockChange) (rule string, ok bool) {
	if len(changes) != 2*calendarCycle {
		return "", len(changes) == 0
	}
	var halves [2][]clockChange
	for i, change := range changes {
		halves[i%2] = append(halves[i%2], change)
	}
	first, second, from, to := dateRule(halves[0]), dateRule(halves[1]), changes[0].from, changes[0].to
	rule = fmt.Sprintf("<%s>%s<%s>%s,%s,%s", from.name, posixTime(-from.offset), to.name, posixTime(-to.offset), first, second)
	return rule, first != "" && second != ""
}

// dateRule returns the one rule that gives each of the changes, or "". A rule names
// a day, and a time that may fall up to a week before or after it.
func dateRule(changes []clockChange) string {
	for _, shift := range []int64{0, 1, -1, 2, -2, 3, -3, 4, -4, 5, -5, 6, -6} {
		candidates := dateRulesFor(changes[0], shift)
		for _, change := range changes[1:] {
			fitting := dateRulesFor(change, shift)
			candidates = slices.DeleteFunc(candidates, func(rule string) bool { return !slices.Contains(fitting, rule) })
		}
		if len(candidates) > 0 {
			return candidates[0]
		}
	}
	return ""
}

// dateRulesFor lists the ways to name a change from the day that is shift days before it.
func dateRulesFor(change clockChange, shift int64) []string {
	const lastWeek, commonYear = 5, 2001
	local := change.at + int64(change.from.offset)
	day := time.Unix(local-shift*secondsPerDay, 0).UTC()
	clock := posixTime(int(local%secondsPerDay + shift*secondsPerDay))
	inWeek := func(week int) string { return fmt.Sprintf("M%d.%d.%d/%s", day.Month(), week, day.Weekday(), clock) }
	rules := []string{
		inWeek((day.Day()-1)/7 + 1),
		fmt.Sprintf("J%d/%s", time.Date(commonYear, day.Month(), day.Day(), 0, 0, 0, 0, time.UTC).YearDay(), clock),
	}
	if day.AddDate(0, 0, 7).Month() != day.Month() {
		rules = append(rules, inWeek(lastWeek))
	}
	return rules
}

func posixTime(seconds int) string {
	sign := ""
	if seconds < 0 {
		sign, seconds = "-", -seconds
	}
	return fmt.Sprintf("%s%d:%02d:%02d", sign, seconds/3600, seconds/60%60, seconds%60)
}
