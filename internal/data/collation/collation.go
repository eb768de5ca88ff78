// Package collation compares text by the rules of MySQL's collations.
//
// A collation gives each character some weights, and compares texts by those. Texts that it finds equal are
// spellings of one value, as 1.0 and 1.00 are. A string's collation is part of its type, and package keys
// follows it, so that indexes, joins, groups and sorts need no rules of their own.
package collation

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf8"
)

// ID names a collation. The numbers are stored, so a new one goes at the end.
type ID uint8

// The collations. Bytes is that of a string which has been given no other.
const (
	Bytes ID = iota
	Bin
	General
	Unicode400
	Unicode520
	Unicode900
	Unicode1400
	Latin1
	Latin1Bin
)

type definition struct {
	name string
	// aliases give the same weights to all the characters of their character sets.
	aliases []string
	// pads is set if the shorter of two texts counts as filled up with spaces.
	pads bool
	// strength decides which of two collations a comparison uses.
	strength int
	table    func() *table
}

var definitions = [...]definition{
	Bytes:       {"C", []string{"POSIX", "default", "ucs_basic", "utf8mb4_nopad_bin", "utf8mb4_0900_bin"}, false, 0, codePoints},
	Bin:         {"utf8mb4_bin", []string{"utf8mb3_bin", "utf8_bin", "ascii_bin"}, true, 8, codePoints},
	General:     weighted("utf8mb4_general_ci", true, 3, "utf8mb3_general_ci", "utf8_general_ci", "ascii_general_ci"),
	Unicode400:  weighted("utf8mb4_unicode_ci", true, 4, "utf8mb3_unicode_ci", "utf8_unicode_ci"),
	Unicode520:  weighted("utf8mb4_unicode_520_ci", true, 5, "utf8mb3_unicode_520_ci", "utf8_unicode_520_ci"),
	Unicode900:  weighted("utf8mb4_0900_ai_ci", false, 6),
	Unicode1400: weighted("utf8mb4_uca1400_ai_ci", true, 7, "utf8mb3_uca1400_ai_ci"),
	Latin1:      weighted("latin1_swedish_ci", true, 1),
	Latin1Bin:   weighted("latin1_bin", true, 2),
}

func weighted(name string, pads bool, strength int, aliases ...string) definition {
	return definition{name, aliases, pads, strength, tableIn(name)}
}

// All lists the collations in the order of their numbers.
func All() []ID {
	all := make([]ID, len(definitions))
	for i := range all {
		all[i] = ID(i)
	}
	return all
}

// Named finds a collation by its name or an alias.
func Named(name string) (id ID, found bool) {
	at := slices.IndexFunc(definitions[:], func(d definition) bool { return d.name == name || slices.Contains(d.aliases, name) })
	return ID(max(at, 0)), at >= 0
}

// IsC reports whether a name is PostgreSQL's for Bytes in which, unlike in the default, only ASCII letters have cases.
func IsC(name string) bool { return name == "C" || name == "POSIX" || name == "ucs_basic" }

// String returns the name that SQL has for the collation.
func (id ID) String() string { return definitions[id].name }

// IgnoresCase reports whether a letter's cases are equal.
func (id ID) IgnoresCase() bool { return strings.HasSuffix(id.String(), "_ci") }

// IsLatin1 reports whether MySQL stores text of this collation in one byte a character.
func (id ID) IsLatin1() bool { return id == Latin1 || id == Latin1Bin }

// Stronger returns the collation for an operation on texts that have a and b. Bytes yields to any other.
func Stronger(a, b ID) ID {
	if definitions[b].strength > definitions[a].strength {
		return b
	}
	return a
}

// Compare orders two texts.
func (id ID) Compare(a, b string) int { return id.compare(a, b, definitions[id].pads) }

// CompareUnpadded is Compare with spaces at the end counting.
func (id ID) CompareUnpadded(a, b string) int { return id.compare(a, b, false) }

func (id ID) compare(a, b string, pads bool) int {
	if a == b {
		return 0
	}
	t := definitions[id].table()
	// Most texts differ in a character of ASCII, or not at all.
	same := 0
	for ; same < min(len(a), len(b)) && a[same]|b[same] < utf8.RuneSelf; same++ {
		x, y := t.ascii[a[same]], t.ascii[b[same]]
		if x == 0 || y == 0 {
			break
		} else if x != y {
			return cmp.Compare(x, y)
		}
	}
	a, b = a[same:], b[same:]
	left, right, filler := reader{table: t, rest: a}, reader{table: t, rest: b}, weight(0)
	if pads {
		filler = t.ascii[' ']
	}
	for {
		x, y := left.next(), right.next()
		if x == 0 && y == 0 {
			return 0
		}
		if x, y = cmp.Or(x, filler), cmp.Or(y, filler); x != y {
			return cmp.Compare(x, y)
		}
	}
}

// AppendKey appends bytes that sort as Compare does. No key is a prefix of another, or starts with 0xFF.
//
// Under padding a text goes on with spaces for ever. So its end is written as a space, and each space is
// followed by how the first weight that is no space compares with one.
func (id ID) AppendKey(dst []byte, text string) []byte {
	const lower, none, higher = 0, 1, 2
	d := &definitions[id]
	weights, spaces := reader{table: d.table(), rest: text}, 0
	space := weights.table.ascii[' ']
	for w := weights.next(); w != 0; w = weights.next() {
		if w == space && d.pads {
			spaces++
			continue
		}
		for ; spaces > 0 && w < space; spaces-- {
			dst = append(appendWeight(dst, space), lower)
		}
		for ; spaces > 0; spaces-- {
			dst = append(appendWeight(dst, space), higher)
		}
		dst = appendWeight(dst, w)
	}
	if d.pads {
		return append(appendWeight(dst, space), none)
	}
	return append(dst, 0)
}

func appendWeight(dst []byte, w weight) []byte {
	switch {
	case w < 1<<7:
		return append(dst, byte(w))
	case w < 1<<14:
		return append(dst, 0x80|byte(w>>8), byte(w))
	}
	return append(dst, 0xC0|byte(w>>16), byte(w>>8), byte(w))
}

// AppendLatin1 appends text as MySQL's latin1 has it, and reports whether that has all its characters.
func AppendLatin1(dst []byte, text string) (_ []byte, ok bool) {
	bytes := reader{table: definitions[Latin1Bin].table(), rest: text}
	for b := bytes.next(); b != 0; b = bytes.next() {
		if b >= firstUnlisted {
			return dst, false
		}
		dst = append(dst, byte(b))
	}
	return dst, true
}
