package script

import (
	"iter"
	"strings"
)

// A marked region is regionStart, a class byte, its simplest form, regionBody,
// its SQL and regionEnd. Regions nest.
const (
	regionStart = '\x01'
	regionBody  = '\x02'
	regionEnd   = '\x03'

	optionalClass = '?'
	itemClass     = ','
)

// Replaceable marks SQL that the shrinker may replace by simplest, if that is
// not empty, or by a region of the same class inside it.
func Replaceable(class byte, sql, simplest string) string {
	return string([]byte{regionStart, class}) + simplest + string(regionBody) + sql + string(regionEnd)
}

// Optional marks SQL that the shrinker may leave out.
func Optional(sql string) string { return Replaceable(optionalClass, sql, "") }

// List joins items with commas, marked so that the shrinker may drop any of them.
func List(items []string) string {
	marked := make([]string, len(items))
	for i, item := range items {
		marked[i] = Replaceable(itemClass, item, "")
	}
	return strings.Join(marked, ", ")
}

func unmarked(sql string) string {
	var text strings.Builder
	inHeader := false
	for _, c := range []byte(sql) {
		switch {
		case c == regionStart || c == regionBody:
			inHeader = c == regionStart
		case !inHeader && c != regionEnd:
			text.WriteByte(c)
		}
	}
	return text.String()
}

type region struct {
	start, end int
	class      byte
	simplest   string
}

// regions lists the regions of sql by where they start.
func regions(sql string) []region {
	var all []region
	var open []int
	for i := range len(sql) {
		switch sql[i] {
		case regionStart:
			simplest, _, _ := strings.Cut(sql[i+2:], string(regionBody))
			open = append(open, len(all))
			all = append(all, region{start: i, class: sql[i+1], simplest: simplest})
		case regionEnd:
			all[open[len(open)-1]].end = i + 1
			open = open[:len(open)-1]
		}
	}
	return all
}

// simplifications yields sql with its nth region cut down in each possible way.
func simplifications(sql string, n int) iter.Seq[string] {
	all := regions(sql)
	r := all[n]
	before, whole, after := sql[:r.start], sql[r.start:r.end], sql[r.end:]
	var replacements []string
	switch {
	case r.class == optionalClass:
		replacements = []string{""}
	case r.class == itemClass && strings.HasPrefix(after, ", "+string([]byte{regionStart, itemClass})):
		after, replacements = after[2:], []string{""}
	case r.class == itemClass && strings.HasSuffix(before, string(regionEnd)+", "):
		before, replacements = before[:len(before)-2], []string{""}
	case r.class != itemClass:
		if r.simplest != "" {
			replacements = []string{r.simplest}
		}
		for _, inner := range all[n+1:] {
			if inner.start < r.end && inner.class == r.class {
				replacements = append(replacements, sql[inner.start:inner.end])
			}
		}
	}
	return func(yield func(string) bool) {
		for _, replacement := range replacements {
			// A grouping key must change everywhere at once.
			if r.class != itemClass && strings.Count(sql, whole) > 1 && !yield(strings.ReplaceAll(sql, whole, replacement)) {
				return
			}
			if !yield(before + replacement + after) {
				return
			}
		}
	}
}
