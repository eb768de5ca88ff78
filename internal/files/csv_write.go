package files

import (
	"bytes"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// delimitedWriter spells rows as PostgreSQL's COPY TO does.
type delimitedWriter struct {
	*options
	alwaysQuoted []bool
	// special marks the bytes that call for quotes, or in the text format for an escape.
	special [256]bool
	value   []byte
}

func (f *File) newDelimitedWriter(names []string) (w *delimitedWriter, err error) {
	w = &delimitedWriter{options: &f.options}
	specials := []byte{f.delimiter, f.quote, '\r', '\n'}
	if !f.csv {
		specials = append([]byte(escapedControls), f.delimiter, '\\')
	}
	for _, c := range specials {
		w.special[c] = true
	}
	w.alwaysQuoted, err = markColumns(f.forceQuote, names)
	return w, err
}

// CSVLines spells rows that are text already, as COPY TO does with FORMAT csv.
type CSVLines struct{ *delimitedWriter }

// NewCSVLines returns a writer of lines with that many fields.
func NewCSVLines(width int) CSVLines {
	f := new(File)
	f.useFormat(csvFormat)
	f.escape = f.quote
	w, _ := f.newDelimitedWriter(make([]string, width)) // only FORCE_QUOTE can fail
	return CSVLines{w}
}

// Append appends one line.
func (w CSVLines) Append(dst []byte, field func(i int) (text string, isNull bool)) []byte {
	for i := range w.alwaysQuoted {
		if i > 0 {
			dst = append(dst, w.delimiter)
		}
		if text, isNull := field(i); !isNull {
			dst = w.appendField(dst, []byte(text), false)
		}
	}
	return append(dst, '\n')
}

func (w *delimitedWriter) appendHeader(dst []byte, names []string) []byte {
	for i, name := range names {
		if i > 0 {
			dst = append(dst, w.delimiter)
		}
		dst = w.appendField(dst, w.guarded([]byte(name)), false)
	}
	return append(dst, '\n')
}

func (w *delimitedWriter) appendRow(dst []byte, b *vector.Batch, row int, zone *time.Location) []byte {
	for i, col := range b.Cols {
		if i > 0 {
			dst = append(dst, w.delimiter)
		}
		if col.IsNull(row) {
			dst = append(dst, w.null...)
			continue
		}
		w.value = sqltype.AppendText(w.value[:0], col, row, zone)
		if kind := col.Type.Kind; isEscapable(kind) {
			w.value = w.guarded(w.value)
		} else if w.given.mark == ',' && hasFraction(kind) {
			w.value = bytes.Replace(w.value, []byte("."), []byte(","), 1)
		}
		dst = w.appendField(dst, w.value, w.alwaysQuoted[i])
	}
	return append(dst, '\n')
}

// guarded puts an apostrophe before text that a spreadsheet would run, under ESCAPE_FORMULAS.
func (w *delimitedWriter) guarded(text []byte) []byte {
	if w.escapeFormulas && isFormula(text) {
		return append([]byte{'\''}, text...)
	}
	return text
}

// isEscapable is true of the types whose text begins with what a user wrote.
func isEscapable(kind vector.Kind) bool { return kind.IsTextual() || kind == vector.Enum }

// isFormula looks past apostrophes, so that reading can always take one off again.
func isFormula(text []byte) bool {
	first, _ := utf8.DecodeRune(bytes.TrimLeft(text, "' "))
	return strings.ContainsRune("=+-@\t\r\n＝＋－＠", first)
}

func (w *delimitedWriter) appendField(dst, text []byte, quoted bool) []byte {
	plain := true
	for _, c := range text {
		plain = plain && !w.special[c]
	}
	// Unquoted, these would read as NULL and as the end of the data.
	if w.csv && (quoted || !plain || string(text) == w.null || len(w.alwaysQuoted) == 1 && string(text) == endOfData) {
		dst = append(dst, w.quote)
		for _, c := range text {
			if c == w.quote || c == w.escape {
				dst = append(dst, w.escape)
			}
			dst = append(dst, c)
		}
		return append(dst, w.quote)
	}
	if plain {
		return append(dst, text...)
	}
	for _, c := range text {
		if w.special[c] {
			dst = append(dst, '\\')
		}
		if i := strings.IndexByte(escapedControls, c); i >= 0 {
			c = escapeLetters[i]
		}
		dst = append(dst, c)
	}
	return dst
}
