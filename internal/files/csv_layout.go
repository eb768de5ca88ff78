package files

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// sampleRecords is how many records are looked at for the delimiter and the header.
const sampleRecords = 20

// What a field is for, if it is not a column's value.
const (
	skipped = -1 - iota
	// padding has no heading, and must be empty.
	padding
)

// layout says where the rows of a delimited file begin, and what their fields are.
type layout struct {
	syntax
	// columnOf has an entry for each field.
	columnOf []int
	// head is the records before the rows, the header last.
	head []record
}

// record is a record of the sample that is not blank.
type record struct {
	fields []string
	line   int
	// rest is what follows it in the sample, from line restLine on.
	rest     []byte
	restLine int
}

// used counts the fields up to the last that is not empty.
func (r record) used() int {
	n := len(r.fields)
	for n > 0 && strings.TrimSpace(r.fields[n-1]) == "" {
		n--
	}
	return n
}

// isSpaced reports whether a space follows every delimiter, as when people type a file.
func (r record) isSpaced() bool {
	return len(r.fields) > 1 && !slices.ContainsFunc(r.fields[1:], func(text string) bool { return !strings.HasPrefix(text, " ") })
}

// sample is the start of a file under one delimiter.
type sample struct {
	syntax
	records []record
	// first is the very first record, even if it is blank.
	first []record
}

// samples reads the start under each delimiter that the file may have, the default first.
// It takes off the line with which Excel names the delimiter.
func (f *File) samples(s syntax, start *chunk) []sample {
	delimiters := []byte{s.delimiter}
	if named := s.scan(*start); f.csv && named.nextLine() && len(named.line) == 5 && bytes.HasPrefix(named.line, []byte("sep=")) {
		if start.data, start.line = named.rest(); !f.delimiterGiven {
			delimiters = named.line[4:]
		}
	} else if f.csv && !f.delimiterGiven {
		delimiters = []byte(",;\t|")
	}
	samples := make([]sample, len(delimiters))
	for i, delimiter := range delimiters {
		s.delimiter = delimiter
		samples[i] = s.sample(*start)
	}
	return samples
}

func (s syntax) sample(start chunk) sample {
	out := sample{syntax: s}
	for records := s.scan(start); len(out.records) < sampleRecords; {
		if err := records.next(); errors.Is(err, io.EOF) || errors.Is(err, errOpenQuote) || errors.Is(err, errAfterEnd) {
			break
		}
		r := record{line: records.start}
		for _, f := range records.fields {
			r.fields = append(r.fields, string(f.text))
		}
		if r.rest, r.restLine = records.rest(); out.first == nil {
			out.first = []record{r}
		}
		if r.used() > 0 {
			out.records = append(out.records, r)
		}
	}
	return out
}

// countWidth counts the records that have that many fields.
func (s sample) countWidth(width int) (n int) {
	for _, r := range s.records {
		if len(r.fields) == width {
			n++
		}
	}
	return n
}

// layoutFor fits a file to the columns that it is loaded into.
func (f *File) layoutFor(target Target, samples []sample) (layout, error) {
	width, index := len(target.Columns), target.index()
	if f.header && !f.matchHeader {
		for _, s := range samples {
			for at, r := range s.records {
				if columnOf, err := namedColumns(target, index, r); err != nil {
					return layout{}, f.locate(fault{line: r.line, err: err})
				} else if columnOf != nil && (width > 1 || at == 0) {
					return layout{s.syntax, columnOf, s.records[:at+1]}, nil
				}
			}
		}
	}
	best := samples[0]
	for _, s := range samples[1:] {
		if width > 1 && best.countWidth(width) < len(best.records) && s.countWidth(width) > max(best.countWidth(width), len(s.records)/2) {
			best = s
		}
	}
	l := layout{syntax: best.syntax, columnOf: firstColumns(width)}
	if !f.header {
		return l, nil
	}
	if l.head = best.first; width > 1 && len(best.records) > 0 {
		l.head = best.records[:1]
	}
	return l, f.checkHeader(target, index, l.head)
}

func firstColumns(n int) []int {
	columns := make([]int, n)
	for i := range columns {
		columns[i] = i
	}
	return columns
}

// namedColumns returns what each field is for, or nil unless the record is a header
// that can be matched by name: it names every column, or has too few fields to be
// matched by position and names only columns.
func namedColumns(target Target, index nameIndex, r record) ([]int, error) {
	columnOf, named := make([]int, len(r.fields)), 0
	var unknown, repeated []string
	for i, heading := range r.fields {
		switch column := index.find(heading); {
		case column >= 0 && slices.Contains(columnOf[:i], column):
			columnOf[i], repeated = skipped, append(repeated, heading)
		case column >= 0:
			columnOf[i] = column
			named++
		case strings.TrimSpace(heading) == "" && !target.Listed:
			columnOf[i] = padding
		default:
			columnOf[i], unknown = skipped, append(unknown, heading)
		}
	}
	switch {
	case named < len(target.Columns) && (target.Listed || len(r.fields) >= len(target.Columns) || named < 2):
		return nil, nil
	case repeated != nil:
		return nil, errRepeated(repeated[0])
	case unknown != nil && !target.Listed:
		return nil, target.unknownColumn(unknown[0])
	}
	return columnOf, nil
}

// checkHeader checks a header whose fields are taken by position.
func (f *File) checkHeader(target Target, index nameIndex, head []record) error {
	if len(head) == 0 {
		if f.matchHeader {
			return f.locate(fault{line: 1, err: badFormat("the header line is missing")})
		}
		return nil
	}
	header := head[0]
	fail := func(err error) error { return f.locate(fault{line: header.line, err: err}) }
	if f.matchHeader && len(header.fields) != len(target.Columns) {
		return fail(badFormat("wrong number of fields in header line: got %d, expected %d", len(header.fields), len(target.Columns)))
	}
	for i, heading := range header.fields[:min(len(header.fields), len(target.Columns))] {
		name := target.Columns[i].Name
		if f.matchHeader && heading != name {
			return fail(badFormat("column name mismatch in header line field %d: got %q, expected %q", i+1, heading, name))
		}
		if column := index.find(heading); column >= 0 && column != i && !target.Listed && len(header.fields) > 1 {
			return fail(sqlerr.WithHint(badFormat("the header does not name every column, and has %q where the table has %q", heading, name),
				"list the columns in the file's order, as in COPY t (b, a) FROM"))
		}
	}
	return nil
}

// guessLayout works out the fields of a file that no table describes, and returns their headings.
func (f *File) guessLayout(samples []sample) (layout, []string) {
	best, bestWidth, bestCount := samples[0], 1, 0
	for _, s := range samples {
		for _, r := range s.records {
			// A comma may be a decimal mark, and the header has none.
			width := len(r.fields)
			n := s.countWidth(width)
			if width > 1 && (n > bestCount || n == bestCount && width > bestWidth) && (len(samples) == 1 || 2*n > len(s.records) || n > 1) {
				best, bestWidth, bestCount = s, width, n
			}
		}
	}
	if first := best.records; len(first) > 0 && len(first[0].fields) > bestWidth {
		bestWidth = len(first[0].fields)
	}
	l, headings := layout{syntax: best.syntax, columnOf: firstColumns(bestWidth)}, make([]string, bestWidth)
	widest := 0
	for _, r := range best.records {
		widest = max(widest, r.used())
	}
	if !f.header || widest == 0 {
		return l, headings
	}
	// A title is narrower than the table, or is padded to its width.
	at := slices.IndexFunc(best.records, func(r record) bool { return len(r.fields) == bestWidth && r.used() >= min(widest, max(2, widest/2+1)) })
	l.head = best.records[:max(at, 0)+1]
	header := l.head[len(l.head)-1]
	copy(headings, header.fields)
	for i := widest; i < bestWidth; i++ {
		l.columnOf[i] = padding
	}
	return l, headings[:min(widest, bestWidth)]
}
