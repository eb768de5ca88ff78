package files

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// The functions in this file name the likely cause of a failure. They never change what is loaded.

var (
	plainNumber = regexp.MustCompile(`^\s*\d+(\.\d+)?\s*$`)
	withUnit    = regexp.MustCompile(`\d.*[\p{Sc}%]|\p{Sc}.*\d`)

	missingMarkers = []string{"", "na", "n/a", "#n/a", "null", "none", "nil", "nan", "-", `\n`}
)

const utf16Hint = "if the file is UTF-16, add the option ENCODING 'UTF16LE' or ENCODING 'UTF16BE'"

func (d *delimited) errNoHeading(position int) error {
	return sqlerr.WithHint(badFormat("field %d has a value but no heading", position+1),
		"give it one, or skip it by listing the columns to load, as in COPY t (a, b) FROM")
}

func (d *delimited) wrongWidth(records *scanner) *sqlerr.Error {
	got, want := len(records.fields), len(d.columnOf)
	err := badFormat("extra data after last expected column: got %d fields, expected %d", got, want)
	switch {
	case got < want && d.columnOf[got] >= 0:
		err = badFormat("missing data for column %q: got %d fields, expected %d", d.target.Columns[d.columnOf[got]].Name, got, want)
	case got < want:
		err = badFormat("missing data: got %d fields, expected %d", got, want)
	case got == want+1 && len(records.fields[want].text) == 0:
		err = sqlerr.WithHint(err, "the line ends with a delimiter, which begins another field")
	default:
		err = sqlerr.WithHint(err, "each field needs a column, and a value that holds the delimiter needs quotes")
	}
	return d.suggestDelimiter(err, records.line)
}

// suggestDelimiter looks for another way to read a line that gives it enough fields.
func (d *delimited) suggestDelimiter(err *sqlerr.Error, line []byte) *sqlerr.Error {
	if bytes.IndexByte(line, 0) >= 0 {
		return sqlerr.WithHint(err, utf16Hint)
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
	case strings.Contains(text, "\x00"):
		return sqlerr.WithHint(cause, utf16Hint)
	case !utf8.ValidString(text):
		return sqlerr.WithHint(cause, "name the file's encoding, as in ENCODING 'WIN1252'")
	case !d.header && (isHeading || records.start == 1 && d.target.index().find(text) >= 0):
		return sqlerr.WithHint(cause, "the line looks like a header: add the option HEADER")
	case isHeading:
		return sqlerr.WithHint(cause, "the line looks like a header, and HEADER skips only one")
	case text == d.null && f.literal:
		return sqlerr.WithHint(cause, "a quoted value is never NULL, unless you add the option FORCE_NULL (%s)", target.Name)
	case kind != vector.Varchar && slices.Contains(missingMarkers, strings.ToLower(strings.TrimSpace(text))):
		return sqlerr.WithHint(cause, "if it marks a missing value, add the option NULL '%s'", text)
	case sqltype.IsNumber(kind) && withUnit.MatchString(text):
		return sqlerr.WithHint(cause, "save numbers without currency or percent signs")
	case isTime(kind) && plainNumber.MatchString(text):
		return sqlerr.WithHint(cause, "a count of days or seconds is not read as a date: save dates as YYYY-MM-DD")
	}
	return cause
}
