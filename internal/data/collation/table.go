package collation

import (
	"bufio"
	"compress/gzip"
	"embed"
	"sort"
	"strconv"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// Stored keys are made of these weights, so they are a part of the format, and follow no version of Go or Unicode.
// They are the figures that WEIGHT_STRING gives in MariaDB 10.11, and for utf8mb4_0900_ai_ci in MySQL 9.6. Most
// derive from the Unicode Consortium's collation tables. A line has characters and then their weights, in hexadecimal:
//
//	df 53         one character
//	61+19 41      it and the next 0x19, each with a last weight that is 1 higher
//	c0=5 41       it and the next 5, all alike
//	418,306 2525  characters that weigh otherwise when they come together
//
//go:embed weights
var files embed.FS

// weight is never 0, and is below 1<<21.
type weight int32

// firstUnlisted plus its code point is the weight of a character that a table lacks.
const firstUnlisted = 0x100

// run is some neighbouring characters.
type run struct {
	first, last rune
	rises       bool
	weights     []weight
}

type table struct {
	runs []run
	// ascii has the weight of each character that always has just one, and otherwise 0.
	ascii [utf8.RuneSelf]weight
	// sequences has, by their first character, those that weigh otherwise together, longer ones first.
	sequences map[rune][]sequence
	folding   func() *folding
}

type sequence struct {
	text    string
	weights []weight
}

var codePoints = sync.OnceValue(func() *table {
	return indexed(&table{runs: []run{{first: 1, last: unicode.MaxRune, rises: true, weights: []weight{1}}}})
})

func tableIn(name string) func() *table {
	return sync.OnceValue(func() *table {
		lines := bufio.NewScanner(must(gzip.NewReader(must(files.Open("weights/" + name + ".gz")))))
		t := &table{sequences: map[rune][]sequence{}}
		for lines.Scan() {
			t.add(strings.Fields(lines.Text()))
		}
		return indexed(must(t, lines.Err()))
	})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic("collation: " + err.Error())
	}
	return value
}

func numbers[T ~int32](fields []string) []T {
	list := make([]T, len(fields))
	for i, digits := range fields {
		list[i] = T(must(strconv.ParseInt(digits, 16, 32)))
	}
	return list
}

func (t *table) add(fields []string) {
	characters, weights := fields[0], numbers[weight](fields[1:])
	codes := numbers[rune](strings.FieldsFunc(characters, func(r rune) bool { return strings.ContainsRune(",+=", r) }))
	switch first := codes[0]; {
	case strings.Contains(characters, ","):
		t.sequences[first] = append([]sequence{{string(codes), weights}}, t.sequences[first]...)
	case len(codes) == 1:
		t.runs = append(t.runs, run{first, first, false, weights})
	default:
		t.runs = append(t.runs, run{first, first + codes[1], strings.Contains(characters, "+"), weights})
	}
}

func indexed(t *table) *table {
	for c := range rune(utf8.RuneSelf) {
		if weights, rise := t.weigh(c); len(weights) == 1 && t.sequences[c] == nil {
			t.ascii[c] = weights[0] + rise
		}
	}
	t.folding = sync.OnceValue(t.newFolding)
	return t
}

var unlisted = []weight{firstUnlisted}

// weigh returns the weights of a character, to the last of which rise has to be added.
func (t *table) weigh(c rune) (weights []weight, rise weight) {
	r := t.runOf(c)
	switch {
	case r == nil:
		return unlisted, weight(c)
	case r.rises:
		rise = weight(c - r.first)
	}
	return r.weights, rise
}

func (t *table) runOf(c rune) *run {
	at := sort.Search(len(t.runs), func(i int) bool { return t.runs[i].last >= c })
	if at == len(t.runs) || t.runs[at].first > c {
		return nil
	}
	return &t.runs[at]
}

// reader gives the weights of a text.
type reader struct {
	table   *table
	rest    string
	pending []weight
	rise    weight
}

// next returns 0 at the end.
func (r *reader) next() weight {
	for len(r.pending) == 0 {
		if r.rest == "" {
			return 0
		}
		if c := r.rest[0]; c < utf8.RuneSelf && r.table.ascii[c] != 0 {
			r.rest = r.rest[1:]
			return r.table.ascii[c]
		}
		r.readCharacter()
	}
	w := r.pending[0]
	if r.pending = r.pending[1:]; len(r.pending) == 0 {
		w += r.rise
	}
	return w
}

func (r *reader) readCharacter() {
	c, size := utf8.DecodeRuneInString(r.rest)
	for _, s := range r.table.sequences[c] {
		if rest, found := strings.CutPrefix(r.rest, s.text); found {
			r.rest, r.pending, r.rise = rest, s.weights, 0
			return
		}
	}
	r.rest = r.rest[size:]
	r.pending, r.rise = r.table.weigh(c)
}
