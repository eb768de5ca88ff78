package csvload

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
)

// The functions in this file name the likely cause of a failure. They never change what is loaded.

var (
	commaFraction = regexp.MustCompile(`^\s*[-+]?\d*,\d+([eE][-+]?\d+)?\s*$`)
	groupedDigits = regexp.MustCompile(`^\s*[-+]?\d{1,3}([,.' \x{a0}\x{202f}’]\d{3})+([.,]\d+)?\s*$`)
	plainNumber   = regexp.MustCompile(`^\s*\d+(\.\d+)?\s*$`)

	missingMarkers = []string{"", "na", "n/a", "#n/a", "null", "none", "nil", "nan", "-", `\n`}
)

const utf16Hint = "if the file is UTF-16, add the option ENCODING 'UTF16LE' or ENCODING 'UTF16BE'"

func (l *loader) wrongWidth() *sqlerr.Error {
	got, want := len(l.records.fields), len(l.columns)
	err := sqlerr.New(sqlerr.BadCopyFormat, "extra data after last expected column: got %d fields, expected %d", got, want)
	switch {
	case got < want:
		err = sqlerr.New(sqlerr.BadCopyFormat, "missing data for column %q: got %d fields, expected %d", l.names[l.columns[got]], got, want)
	case got == want+1 && len(l.records.fields[want].text) == 0:
		err = sqlerr.WithHint(err, "the line ends with a delimiter, which begins another field")
	default:
		err = sqlerr.WithHint(err, "each field needs a column, and a value that holds the delimiter needs quotes")
	}
	return l.suggestDelimiter(err)
}

// suggestDelimiter looks for another way to read the current line that gives it enough fields.
func (l *loader) suggestDelimiter(err *sqlerr.Error) *sqlerr.Error {
	line := l.records.line
	if bytes.IndexByte(line, 0) >= 0 {
		return sqlerr.WithHint(err, utf16Hint)
	}
	for _, delimiter := range []byte("\t;|,") {
		if delimiter == l.delimiter || len(l.columns) < 2 || bytes.Count(line, []byte{delimiter}) < len(l.columns)-1 {
			continue
		}
		switch {
		case delimiter == ',' && !l.csv:
			return sqlerr.WithHint(err, "the line has commas: add the option FORMAT csv")
		case delimiter == '\t':
			return sqlerr.WithHint(err, `the line has tabs: add the option DELIMITER E'\t'`)
		}
		return sqlerr.WithHint(err, "the line has %[1]q between its values: add the option DELIMITER '%[1]c'", delimiter)
	}
	return err
}

// explain adds a hint to the error for a field that its column cannot take.
func (l *loader) explain(err error, column int, f field) error {
	cause, ok := errors.AsType[*sqlerr.Error](err)
	if !ok || cause.Hint != "" {
		return err
	}
	text, kind := string(f.text), l.types[column].Kind
	isNumber := kind.IsInteger() || hasFraction(kind)
	switch {
	case strings.Contains(text, "\x00"):
		return sqlerr.WithHint(cause, utf16Hint)
	case !utf8.ValidString(text):
		return sqlerr.WithHint(cause, "name the file's encoding, as in ENCODING 'WIN1252'")
	case l.namedColumns(l.records.fields) != nil && !l.header:
		return sqlerr.WithHint(cause, "the line looks like a header: add the option HEADER")
	case l.columnNamed(text) >= 0:
		return sqlerr.WithHint(cause, "the line looks like a header, and HEADER skips only one")
	case text == l.null && f.literal:
		return sqlerr.WithHint(cause, "a quoted value is never NULL, unless you add the option FORCE_NULL (%s)", l.names[column])
	case kind != vector.Varchar && slices.Contains(missingMarkers, strings.ToLower(strings.TrimSpace(text))):
		return sqlerr.WithHint(cause, "if it marks a missing value, add the option NULL '%s'", text)
	case isNumber && groupedDigits.MatchString(text) && !commaFraction.MatchString(text), kind.IsInteger() && groupedDigits.MatchString(text):
		return sqlerr.WithHint(cause, "save numbers without thousands separators")
	case hasFraction(kind) && commaFraction.MatchString(text):
		return sqlerr.WithHint(cause, "if the comma marks decimals, add the option DECIMAL_SEPARATOR ','; thousands separators are not read")
	case kind.IsInteger() && plainNumber.MatchString(text) && strings.Contains(text, "."):
		return sqlerr.WithHint(cause, "an integer has no decimal point: load the values into a numeric column")
	case isTime(kind) && plainNumber.MatchString(text):
		return sqlerr.WithHint(cause, "a count of days or seconds is not read as a date: save dates as YYYY-MM-DD")
	}
	return cause
}
