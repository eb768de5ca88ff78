package datetime

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // named zones must work on a host that has no zone files

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

var (
	// loadedZones maps lower-case names in the zone database to their *time.Location.
	loadedZones sync.Map
	zoneName    = regexp.MustCompile(`^[A-Za-z][\w+-]*(/[\w+-]+){0,2}$`)
	nameWord    = regexp.MustCompile(`[a-z]+`)
	posixZone   = regexp.MustCompile(`^([A-Za-z]*|<[^>]*>)([+-]?)(\d{1,3})(?::([0-5]?\d))?(?::([0-5]?\d))?$`)
	// posixRules has what else PostgreSQL takes for a POSIX zone, such as CET-1CEST,M3.5.0,M10.5.0/3 and Asia/Tokyo+9.
	posixRules = regexp.MustCompile(`^(<[^>]*>|[^\d,+-]+)[+-]?(1[0-5]\d|16[0-7]|\d\d?)(:\d+){0,2}([^\d,+:-].*)?$`)
)

// LoadZone returns the zone for a session's setting: a name such as
// Europe/Paris, a number of hours east of Greenwich, or a POSIX form such as UTC-3.
func LoadZone(name string) (*time.Location, error) { return (*ZoneBook)(nil).Load(name) }

func hoursEast(name string) (float64, bool) {
	hours, err := strconv.ParseFloat(name, 64)
	return hours, err == nil && math.Abs(hours) < 168
}

// Load is LoadZone under the book's rules.
func (b *ZoneBook) Load(name string) (*time.Location, error) {
	if hours, ok := hoursEast(name); ok {
		seconds := int(hours * 3600)
		return time.FixedZone(string(appendOffset(nil, int64(seconds))), seconds), nil
	}
	return b.named(name)
}

// ZoneSetting is LoadZone, and also returns the setting as PostgreSQL shows it.
func ZoneSetting(value string) (zone *time.Location, shown string, err error) {
	if zone, err = LoadZone(value); err != nil {
		return nil, "", err
	}
	if _, isHours := hoursEast(value); isHours {
		_, east := zoneAt(0, zone)
		west := appendOffset(nil, -east)
		if east == 0 {
			west[0] = '-'
		}
		return zone, fmt.Sprintf("<%s>%s", zone, west), nil
	}
	if systemZone(value) != nil {
		return zone, zone.String(), nil
	}
	return zone, strings.ToUpper(value), nil
}

// systemZone returns the zone with a name from the system's zone database, or nil if there is none.
func systemZone(name string) *time.Location {
	lower := strings.ToLower(name)
	if zone, ok := loadedZones.Load(lower); ok {
		return zone.(*time.Location)
	}
	if zoneName.MatchString(name) && !strings.HasPrefix(lower, "local") {
		// The usual spelling goes first, since some file systems take any.
		for _, spelling := range []string{capitalise(lower), name} {
			if zone, err := time.LoadLocation(spelling); err == nil {
				first, _ := loadedZones.LoadOrStore(lower, zone)
				return first.(*time.Location)
			}
		}
	}
	return nil
}

func (b *ZoneBook) named(name string) (*time.Location, error) {
	if zone, err := b.find(name); zone != nil || err != nil {
		return zone, err
	}
	if match := posixZone.FindStringSubmatch(name); match != nil {
		west := 0
		for _, part := range match[3:] {
			n, _ := strconv.Atoi(part) // an absent part is 0
			west = 60*west + n
		}
		if west < 168*3600 {
			if match[2] == "-" {
				west = -west
			}
			return time.FixedZone(strings.ToUpper(strings.Trim(match[1], "<>")), -west), nil
		}
	}
	if posixRules.MatchString(name) {
		return nil, sqlerr.WithHint(sqlerr.Unsupported("the time zone %q, as a POSIX rule,", name), "use a name such as Europe/Paris")
	}
	return nil, sqlerr.New(sqlerr.InvalidParameterValue, "time zone %q not recognized", name)
}

// irregularWords are those in the zone database's names that have other capitals than their first letter.
var irregularWords = strings.Fields(`au es of posix posixrules right BajaNorte BajaSur ComodRivadavia DeNoronha DumontDUrville EasterIsland
	McMurdo ACT CDT CET CHAT CST EDT EET EST GB GMT HST IN LHI MDT MET MST NSW NZ PDT PRC PST ROC ROK SU UCT US UTC WET`)

// capitalise spells a lower-case name as the zone database does.
func capitalise(name string) string {
	return nameWord.ReplaceAllStringFunc(name, func(word string) string {
		for _, irregular := range irregularWords {
			if strings.EqualFold(word, irregular) {
				return irregular
			}
		}
		return strings.ToUpper(word[:1]) + word[1:]
	})
}

// IsUTC reports whether local time in zone needs no conversion.
func IsUTC(zone *time.Location) bool { return zone == nil || zone == time.UTC }

// zoneAt returns the zone's abbreviation and its seconds east of Greenwich at an instant.
func zoneAt(instant int64, zone *time.Location) (string, int64) {
	if IsUTC(zone) {
		return "UTC", 0
	}
	name, seconds := time.UnixMicro(instant).In(zone).Zone()
	return name, int64(seconds)
}

func offsetAt(instant int64, zone *time.Location) int64 {
	if IsInfinite(instant) {
		return 0
	}
	_, seconds := zoneAt(instant, zone)
	return seconds * Second
}

// ToLocal returns what clocks in zone show at an instant.
func ToLocal(instant int64, zone *time.Location) int64 { return instant + offsetAt(instant, zone) }

// FromLocal returns the instant at which clocks in zone show local. A time that
// occurs twice is the later one, and one that is skipped takes the earlier offset.
func FromLocal(local int64, zone *time.Location) (int64, error) {
	if IsUTC(zone) {
		return CheckTimestamp(local)
	}
	offset := offsetAt(local+Day, zone)
	if offsetAt(local-offset, zone) != offset {
		offset = offsetAt(local-Day, zone)
	}
	return CheckTimestamp(local - offset)
}

// FromLocalIn is FromLocal for a zone written as it would be in a timestamp.
func (b *ZoneBook) FromLocalIn(local int64, name string) (int64, error) {
	if first := firstByte(name); first == '+' || first == '-' {
		var r reader
		offset := skipWhile(name[1:], isSpace)
		r.readOffset(first, offset)
		if r.err != nil || offset == "" {
			return 0, sqlerr.New(sqlerr.InvalidParameterValue, "time zone %q not recognized", name)
		}
		return CheckTimestamp(local - r.offset)
	} else if isDigit(first) && !b.IsFirstRevision() {
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "the numeric time zone %q must start with + or -", name)
	}
	zone, err := b.InValue(name)
	if err != nil {
		return 0, err
	}
	return zone.FromLocal(local)
}
