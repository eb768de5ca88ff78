package datetime

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// ZoneBook keeps the rules under which each named zone was first used, so that a later
// run computes the same whatever has become of the system's zone files. A nil one reads
// the system's and keeps nothing. It is safe for concurrent use.
type ZoneBook struct {
	// zones maps lower-case names to *bookedZone.
	zones   sync.Map
	edition atomic.Int64
	// adding keeps Edition from counting a zone that Rules lacks, or from lacking one that is in use.
	adding sync.Mutex

	isFirstRevision bool
}

// KeepFirstRevision makes text read as under the first revision of the functions. It comes before any use of the book.
func (b *ZoneBook) KeepFirstRevision() { b.isFirstRevision = true }

// IsFirstRevision reports whether KeepFirstRevision has been called.
func (b *ZoneBook) IsFirstRevision() bool { return b != nil && b.isFirstRevision }

type bookedZone struct {
	ZoneRules
	location *time.Location
}

// ZoneRules is a zone as a ZoneBook stores it.
type ZoneRules struct {
	Name string
	TZif []byte
}

// systemRules maps the *time.Location of each system zone that a book has used to its TZif.
var systemRules sync.Map

func systemRulesOf(zone *time.Location) ([]byte, error) {
	if rules, ok := systemRules.Load(zone); ok {
		return rules.([]byte), nil
	}
	rules, err := rulesOf(zone)
	if err == nil {
		systemRules.Store(zone, rules)
	}
	return rules, err
}

// NewZoneBook returns a book that starts with the given zones.
func NewZoneBook(stored []ZoneRules) (*ZoneBook, error) {
	b := new(ZoneBook)
	for _, rules := range stored {
		location, err := time.LoadLocationFromTZData(rules.Name, rules.TZif)
		if err != nil {
			return nil, sqlerr.New(sqlerr.DataCorrupted, "the stored rules of time zone %q are damaged: %w", rules.Name, err)
		}
		b.add(&bookedZone{rules, location})
	}
	return b, nil
}

func (b *ZoneBook) add(zone *bookedZone) {
	b.adding.Lock()
	defer b.adding.Unlock()
	b.edition.Add(1)
	b.zones.LoadOrStore(strings.ToLower(zone.Name), zone)
}

// find returns the zone with a name from the zone database, or nil if there is none.
func (b *ZoneBook) find(name string) (*time.Location, error) {
	if b == nil {
		return systemZone(name), nil
	}
	if booked, ok := b.zones.Load(strings.ToLower(name)); ok {
		return booked.(*bookedZone).location, nil
	}
	zone := systemZone(name)
	if IsUTC(zone) {
		return zone, nil
	}
	rules, err := systemRulesOf(zone)
	if err != nil {
		return nil, err
	}
	b.add(&bookedZone{ZoneRules{zone.String(), rules}, zone})
	return zone, nil
}

// Edition is a number that grows whenever a zone is added.
func (b *ZoneBook) Edition() int64 { return b.edition.Load() }

// Rules lists the zones in order of name.
func (b *ZoneBook) Rules() (all []ZoneRules) {
	b.adding.Lock()
	defer b.adding.Unlock()
	for _, booked := range b.zones.Range {
		all = append(all, booked.(*bookedZone).ZoneRules)
	}
	slices.SortFunc(all, func(a, b ZoneRules) int { return strings.Compare(a.Name, b.Name) })
	return all
}

// Names lists the zones in order.
func (b *ZoneBook) Names() (names []string) {
	for _, zone := range b.Rules() {
		names = append(names, zone.Name)
	}
	return names
}

// Changed lists the zones for which the system now has other rules. One that it no longer has is not among them.
func (b *ZoneBook) Changed() (names []string) {
	for _, booked := range b.Rules() {
		if zone := systemZone(booked.Name); zone != nil {
			if rules, err := systemRulesOf(zone); err == nil && !bytes.Equal(rules, booked.TZif) {
				names = append(names, booked.Name)
			}
		}
	}
	return names
}
