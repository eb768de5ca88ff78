package files

import (
	"bytes"
	"errors"
	"io"
	"iter"
	"slices"
	"strings"
)

// sampleRecords is how many records are looked at for the delimiter and the header.
const sampleRecords = 100

// record is a record that is not blank, kept to be looked at.
type record struct {
	fields []string
	line   int
	// left counts the bytes from its start to the end of its chunk.
	left int
	// rest is what follows it in the chunk, from line restLine on.
	rest     []byte
	restLine int
	// afterBlank is set if a blank record comes just before it.
	afterBlank bool
	// isComment is set if it begins as a comment does. #12 is a number, and # alone a heading.
	isComment bool
	// isBroken is set if its quotes make no sense.
	isBroken bool
}

// used counts the fields up to the last that is not empty.
func (r record) used() int {
	n := len(r.fields)
	for n > 0 && strings.TrimSpace(r.fields[n-1]) == "" {
		n--
	}
	return n
}

// cell returns a field without the spaces around it, or "" if there is none.
func (r record) cell(i int) string {
	if i >= len(r.fields) {
		return ""
	}
	return strings.TrimSpace(r.fields[i])
}

// filled counts the fields that are not empty.
func (r record) filled() (n int) {
	for i := range r.fields {
		if r.cell(i) != "" {
			n++
		}
	}
	return n
}

// fits reports whether the record has that many fields, but for empty ones after them.
func (r record) fits(width int) bool {
	return !r.isBroken && len(r.fields) >= width && r.used() <= width
}

// isSpaced reports whether a space follows every delimiter, as when people type a file.
func (r record) isSpaced() bool {
	return len(r.fields) > 1 && !slices.ContainsFunc(r.fields[1:], func(text string) bool { return !strings.HasPrefix(text, " ") })
}

// current copies the record that was just read.
func (s *scanner) current() record {
	r := record{line: s.start, left: len(s.data) - s.from, fields: make([]string, len(s.fields))}
	var texts strings.Builder // It never moves what it has given out, so the fields share one allocation.
	texts.Grow(s.at - s.from)
	for i, f := range s.fields {
		texts.Write(f.text)
		r.fields[i] = texts.String()[texts.Len()-len(f.text):]
	}
	r.rest, r.restLine = s.rest()
	if after, found := bytes.CutPrefix(s.spelled(), []byte("#")); found {
		r.isComment = len(after) == 0 || !isDigit(after[0]) && after[0] != s.delimiter
	}
	return r
}

// records stops at one whose end is not in the chunk.
func (s syntax) records(c chunk) iter.Seq[record] {
	return func(yield func(record) bool) {
		afterBlank := false
		for records := s.scan(c); ; {
			err := records.next()
			if errors.Is(err, io.EOF) || errors.Is(err, errOpenQuote) || errors.Is(err, errLastBackslash) || errors.Is(err, errAfterEnd) {
				return
			}
			r := records.current()
			r.afterBlank, r.isBroken = afterBlank, errors.Is(err, errAfterQuote)
			if afterBlank = r.used() == 0; !afterBlank && !yield(r) {
				return
			}
		}
	}
}

// firstRecords returns sampleRecords records, after any comments.
func (s syntax) firstRecords(c chunk) (first []record) {
	const mostComments = 1000
	comments := 0
	for r := range s.records(c) {
		if r.isComment && comments == len(first) && comments < mostComments {
			comments++
		}
		first = append(first, r)
		if len(first) == comments+sampleRecords {
			break
		}
	}
	return first
}

// sample is the start of a file under one delimiter.
type sample struct {
	syntax
	records []record
}

// samples reads the start under each delimiter that the file may have, the default first.
// It takes off the line with which Excel names the delimiter.
func (f *File) samples(s syntax, start *chunk) []sample {
	delimiters, first := []byte{s.delimiter}, s.scan(*start)
	if f.csv && first.nextLine() && len(first.line) == len("sep=;") && bytes.HasPrefix(first.line, []byte("sep=")) {
		start.data, start.line = first.rest()
		if !f.delimiterGiven {
			delimiters = first.line[len("sep="):]
		}
	} else if f.csv && !f.delimiterGiven {
		delimiters = []byte(usualDelimiters)
	}
	var samples []sample
	for i, delimiter := range delimiters {
		if i == 0 || bytes.IndexByte(start.data, delimiter) >= 0 {
			s.delimiter = delimiter
			samples = append(samples, sample{s, s.firstRecords(*start)})
		}
	}
	return samples
}

// countFitting counts the records that fit a width.
func countFitting(records []record, width int) (n int) {
	for _, r := range records {
		if r.fits(width) {
			n++
		}
	}
	return n
}
