package files

import (
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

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

// padTo adds empty fields up to a width.
func (l *layout) padTo(width int) {
	for len(l.columnOf) < width {
		l.columnOf = append(l.columnOf, padding)
	}
}

// padLike allows for the delimiters that most rows end with. If few do, a delimiter in a value is the likelier cause.
func (l *layout) padLike(rows []record) {
	width, fitting, padded := len(l.columnOf), 0, 0
	widest := width
	for _, r := range rows {
		if !r.fits(width) {
			continue
		}
		fitting++
		if len(r.fields) > width {
			padded, widest = padded+1, max(widest, len(r.fields))
		}
	}
	if l.csv && 2*padded > fitting {
		l.padTo(widest)
	}
}

// layoutFor fits a file to the columns that it is loaded into.
func (f *File) layoutFor(target Target, start chunk, samples []sample) (layout, error) {
	width, index := len(target.Columns), target.index()
	if f.header && !f.matchHeader {
		if l, err := f.namedLayout(target, index, samples); err != nil || l.head != nil {
			return l, err
		}
	}
	best := samples[0]
	for _, s := range samples[1:] {
		fitting := countFitting(best.records, width)
		if width > 1 && fitting < len(best.records) && countFitting(s.records, width) > max(fitting, len(s.records)/2) {
			best = s
		}
	}
	l, rows := layout{syntax: best.syntax, columnOf: firstColumns(width)}, best.records
	if f.header {
		if first := best.scan(start); width > 1 && len(rows) > 0 {
			l.head, rows = rows[:1], rows[1:]
		} else if first.next() == nil { // With one column, even a blank line is a record.
			l.head, rows = []record{first.current()}, nil
		}
		if err := f.checkHeader(target, index, l.head); err != nil {
			return l, err
		}
	}
	l.padLike(rows)
	return l, nil
}

// namedLayout looks for a header that names the columns. Without one, the layout has no head.
func (f *File) namedLayout(target Target, index nameIndex, samples []sample) (layout, error) {
	for _, s := range samples {
		for at, r := range s.records {
			columnOf, err := namedColumns(target, index, r)
			if err != nil {
				return layout{}, f.locate(fault{line: r.line, err: err})
			}
			if columnOf != nil && (len(target.Columns) > 1 || s.mayBeHeader(at)) {
				l := layout{s.syntax, columnOf, s.records[:at+1]}
				l.padLike(s.records[at+1:])
				return l, nil
			}
			if f.isGiven("skip") {
				break
			}
		}
	}
	return layout{}, nil
}

// mayBeHeader reports whether only a title or comments are above a record, since one value may equal its column's name by chance.
func (s sample) mayBeHeader(at int) bool {
	if at == 0 {
		return true
	}
	r, above := s.records[at], s.records[at-1]
	return len(r.fields) > 1 && above.used() == 1 || r.afterBlank && at == 1 || s.records[0].isComment && above.isComment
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
		case target.skips(heading):
			columnOf[i] = skipped
		default:
			columnOf[i], unknown = skipped, append(unknown, heading)
		}
	}
	switch {
	case named < len(target.Columns) && (target.Listed || len(r.fields) >= len(target.Columns) || named < 2):
		return nil, nil
	case repeated != nil:
		return nil, errRepeated(repeated[0])
	case unknown != nil:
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
