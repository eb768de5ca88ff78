package csvload

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"
	"unicode"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// maxTitleRecords is how far down the file a header is looked for.
const maxTitleRecords = 10

// findHeader returns how many records to skip, given the start of the file. That
// is one, as in PostgreSQL, unless the header follows lines that cannot be rows.
func (l *loader) findHeader(start []byte) int {
	records := newScanner(bytes.NewReader(start), l.settings)
	for count := 1; count <= maxTitleRecords && records.next() == nil; count++ {
		if columns := l.namedColumns(records.fields); columns != nil {
			l.columns = columns
			return count
		}
		if len(records.fields) == len(l.names) && !isTitle(records.fields) {
			break
		}
	}
	return 1
}

// isTitle reports whether a record is one cell that a spreadsheet padded to the table's width.
func isTitle(fields []field) bool {
	return len(fields) > 1 && !slices.ContainsFunc(fields[1:], func(f field) bool { return len(f.text) > 0 })
}

// namedColumns returns the column that each field names, or nil unless they name every column once.
func (l *loader) namedColumns(fields []field) []int {
	if len(fields) != len(l.names) {
		return nil
	}
	columns := make([]int, 0, len(fields))
	for _, f := range fields {
		column := l.columnNamed(string(f.text))
		if column < 0 || slices.Contains(columns, column) {
			return nil
		}
		columns = append(columns, column)
	}
	return columns
}

// columnNamed returns the column that a heading stands for, or -1.
func (l *loader) columnNamed(heading string) int {
	if column := slices.Index(l.names, heading); column >= 0 {
		return column
	}
	heading = normalName(heading)
	return slices.IndexFunc(l.names, func(name string) bool { return heading != "" && normalName(name) == heading })
}

// normalName makes "Order ID" equal to "order_id".
func normalName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || r == '_' || r == '-' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

// checkHeader reads the first record for HEADER MATCH.
func (l *loader) checkHeader() error {
	if err := l.records.next(); errors.Is(err, io.EOF) {
		return l.locate(sqlerr.New(sqlerr.BadCopyFormat, "the header line is missing"), "")
	} else if err != nil {
		return l.locate(err, "")
	}
	fields := l.records.fields
	if len(fields) != len(l.names) {
		err := sqlerr.New(sqlerr.BadCopyFormat, "wrong number of fields in header line: got %d, expected %d", len(fields), len(l.names))
		return l.locate(l.suggestDelimiter(err), "")
	}
	for i, name := range l.names {
		if heading := string(fields[i].text); heading != name {
			return l.locate(sqlerr.New(sqlerr.BadCopyFormat, "column name mismatch in header line field %d: got %q, expected %q", i+1, heading, name), "")
		}
	}
	return nil
}
