package datetime

import (
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	_ "time/tzdata" // named zones must work on a host that has no zone files

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// abbreviations gives common zone abbreviations in minutes east of Greenwich.
var abbreviations = map[string]int{
	"z": 0, "zulu": 0, "ut": 0, "utc": 0, "uct": 0, "gmt": 0, "wet": 0, "bst": 60, "wat": 60, "cet": 60, "met": 60,
	"cest": 120, "mest": 120, "eet": 120, "sast": 120, "ist": 120, "eest": 180, "eat": 180, "msk": 180, "pkt": 300,
	"ict": 420, "hkt": 480, "sgt": 480, "awst": 480, "jst": 540, "kst": 540, "acst": 570, "aest": 600, "acdt": 630,
	"aedt": 660, "nzst": 720, "nzdt": 780, "ndt": -150, "adt": -180, "brt": -180, "nst": -210, "ast": -240,
	"edt": -240, "est": -300, "cdt": -300, "cst": -360, "mdt": -360, "mst": -420, "pdt": -420, "pst": -480,
	"akdt": -480, "akst": -540, "hst": -600,
}

var (
	// loadedZones maps lower-case names in the zone database to their *time.Location.
	loadedZones sync.Map
	zoneName    = regexp.MustCompile(`^[A-Za-z][\w+-]*(/[\w+-]+){0,2}$`)
	nameWord    = regexp.MustCompile(`[a-z]+`)
	posixZone   = regexp.MustCompile(`^([A-Za-z]*|<[^>]*>)([+-]?)(\d{1,3})(?::([0-5]?\d))?(?::([0-5]?\d))?$`)
)

// LoadZone returns the zone for a session's setting: a name such as
// Europe/Paris, a number of hours east of Greenwich, or a POSIX form such as UTC-3.
func LoadZone(name string) (*time.Location, error) { return (*ZoneBook)(nil).Load(name) }

// Load is LoadZone under the book's rules.
func (b *ZoneBook) Load(name string) (*time.Location, error) {
	if hours, err := strconv.ParseFloat(name, 64); err == nil && math.Abs(hours) < 168 {
		seconds := int(hours * 3600)
		return time.FixedZone(string(appendOffset(nil, int64(seconds))), seconds), nil
	}
	return b.named(name)
}

// InValue returns the zone for AT TIME ZONE and timestamps, where abbreviations come first.
func (b *ZoneBook) InValue(name string) (*time.Location, error) {
	if minutes, ok := abbreviations[strings.ToLower(name)]; ok {
		return time.FixedZone(strings.ToUpper(name), 60*minutes), nil
	}
	return b.named(name)
}

// systemZone returns the zone with a name from the system's zone database, or nil if there is none.
func systemZone(name string) *time.Location {
	lower := strings.ToLower(name)
	if zone, ok := loadedZones.Load(lower); ok {
		return zone.(*time.Location)
	}
	if zoneName.MatchString(name) && !strings.HasPrefix(lower, "local") {
		for _, spelling := range []string{name, capitalise(lower), strings.ToUpper(name)} {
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
	return nil, sqlerr.New(sqlerr.InvalidParameterValue, "time zone %q not recognized", name)
}

// capitalise guesses how the zone database spells a lower-case name.
func capitalise(name string) string {
	return nameWord.ReplaceAllStringFunc(name, func(word string) string {
		switch word {
		case "us", "utc", "uct", "gmt":
			return strings.ToUpper(word)
		case "of", "es", "au":
			return word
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
	if strings.HasPrefix(name, "+") || strings.HasPrefix(name, "-") {
		r := reader{text: name, rest: name, typeName: "time zone"}
		if err := r.readOffset(); err != nil || r.rest != "" {
			return 0, sqlerr.New(sqlerr.InvalidParameterValue, "time zone %q not recognized", name)
		}
		return CheckTimestamp(local - r.offset)
	}
	zone, err := b.InValue(name)
	if err != nil {
		return 0, err
	}
	return FromLocal(local, zone)
}
