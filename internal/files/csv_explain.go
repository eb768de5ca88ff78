package files

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// The functions in this file name the likely cause of a failure. They never change what is loaded.

var (
	plainNumber = regexp.MustCompile(`^\s*\d+(\.\d+)?\s*$`)
	withUnit    = regexp.MustCompile(`\d\s*(%|\pL+$)`)
)

func (d *delimited) errNoHeading(position int) error {
	return sqlerr.WithHint(badFormat("field %d has a value but no heading", position+1),
		"give it one, set such rows aside with the option REJECTS 'path', or list the columns to load, as in COPY t (a, b) FROM")
}

func (d *delimited) wrongWidth(records *scanner, found *oddities) *sqlerr.Error {
	got, want := len(records.fields), len(d.columnOf)
	err := badFormat("extra data after last expected column: got %d fields, expected %d", got, want)
	switch {
	case got < want && d.columnOf[got] >= 0:
		err = badFormat("missing data for column %q: got %d fields, expected %d", d.target.Columns[d.columnOf[got]].Name, got, d.width)
	case got < want:
		err = badFormat("missing data: got %d fields, expected %d", got, d.width)
	}
	return d.suggestDelimiter(sqlerr.WithHint(err, "%s", d.widthHint(records, found)), records.line)
}

// widthHint names the option that loads a file with such a row.
func (d *delimited) widthHint(records *scanner, found *oddities) string {
	const padIt, setAside = "NULL_PADDING true if rows leave out their last fields", "REJECTS 'path' to set such rows aside"
	r := records.current()
	isShort, isFirst := len(r.fields) < d.least, len(d.rows) > 0 && d.rows[0].line == r.line
	switch {
	case found.footerLine != 0 && r.line >= found.footerLine && isShort:
		return fmt.Sprintf("add the option FOOTER %d if the file ends with lines that are not data, or %s", found.footerSize, padIt)
	case found.footerLine != 0 && r.line >= found.footerLine && !r.hasValue():
		return fmt.Sprintf("add the option FOOTER %d if the file ends with lines that are not data", found.footerSize)
	case r.isComment && d.csv:
		return "add the option COMMENT '#' if such lines are comments"
	case isFirst && !d.header && r.used() == 1:
		return fmt.Sprintf("add the option SKIP %d if the line is a title, or %s", r.line, padIt)
	case isShort:
		return "add the option " + padIt + ", or " + setAside
	case r.used() <= len(d.columnOf):
		return "the line ends with a delimiter, which begins another field; add the option NULL_PADDING true if rows vary so"
	case isFirst && d.header && isLabel(r.cell(r.used()-1), totalWords):
		return fmt.Sprintf("add the option HEADER_ROWS %d if the row is a total", d.headerRows+1)
	case !r.hasValue() && d.header:
		return fmt.Sprintf("a value that holds the delimiter needs quotes; add the option SKIP %d if this line is the header, or %s", r.line-1, setAside)
	}
	return "each field needs a column, and a value that holds the delimiter needs quotes; add the option " + setAside
}

// suggestDelimiter looks for another way to read a line that gives it enough fields.
func (d *delimited) suggestDelimiter(err *sqlerr.Error, line []byte) *sqlerr.Error {
	if len(d.rows) > 0 && d.rows[0].fits(d.width) { // The delimiter served so far.
		return err
	}
	for _, delimiter := range []byte("\t;|,") {
		if delimiter == d.delimiter || len(d.columnOf) < 2 || bytes.Count(line, []byte{delimiter}) < len(d.columnOf)-1 {
			continue
		}
		switch {
		case delimiter != '\t' && d.format == textFormat:
			return sqlerr.WithHint(err, "the line has %q between its values: add the option FORMAT csv", delimiter)
		case delimiter == '\t':
			return sqlerr.WithHint(err, `the line has tabs: add the option DELIMITER '\t'`)
		}
		return sqlerr.WithHint(err, "the line has %[1]q between its values: add the option DELIMITER '%[1]c'", delimiter)
	}
	return err
}

// explain adds a hint to the error for a field that its column cannot take.
func (d *delimited) explain(err error, column int, f field, records *scanner) error {
	cause, ok := errors.AsType[*sqlerr.Error](err)
	if !ok || cause.Hint != "" {
		return err
	}
	text, target := string(f.text), d.target.Columns[column]
	kind, isHeading := target.Type.Kind, looseName(text) == looseName(target.Name)
	switch {
	case !d.header && (isHeading || records.start == 1 && d.target.index().find(text) >= 0):
		return sqlerr.WithHint(cause, "the line looks like a header: add the option HEADER")
	case isHeading:
		return sqlerr.WithHint(cause, "the line looks like a header, and HEADER skips only one: add the option HEADER_ROWS 2")
	case text == d.null && f.literal:
		return sqlerr.WithHint(cause, "a quoted value is never NULL, unless you add the option FORCE_NULL (%s)", target.Name)
	case kind != vector.Varchar && slices.Contains(missingMarkers, strings.ToLower(strings.TrimSpace(text))):
		return sqlerr.WithHint(cause, "if it marks a missing value, add the option NULL '%s'", text)
	case sqltype.IsNumber(kind) && withUnit.MatchString(text):
		return sqlerr.WithHint(cause, "save numbers without units or percent signs, or load them as text")
	case isTime(kind) && plainNumber.MatchString(text):
		return sqlerr.WithHint(cause, "a count of days or seconds is not read as a date: save dates as YYYY-MM-DD")
	}
	return cause
}
