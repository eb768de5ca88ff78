package files

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"unsafe"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// delimited reads CSV or the text format.
type delimited struct {
	*File
	layout
	target Target
	chunks *chunker
	start  *chunk
	// headings is set if the file's own columns are read.
	headings []string

	absent, forceNull, forceNotNull []bool
	// least is the number of fields without the padding at the end.
	least int
}

// openDelimited leaves the file before its first row. Without columns in target, the file's own are read.
func (f *File) openDelimited(in *input, target Target) (*delimited, error) {
	chunks, err := f.newChunker(in)
	if err != nil {
		return nil, err
	}
	start, err := in.peek(peekSize)
	if err != nil {
		return nil, f.fail(err)
	}
	s := f.syntax
	s.lineEnd = s.lineEndOf(start)
	chunks.cut, chunks.lineEnd = s.cut, s.lineEnd
	d := &delimited{File: f, target: target, chunks: chunks}
	if d.start, err = chunks.first(); err != nil {
		return nil, err
	}
	if samples := f.samples(s, d.start); target.Columns == nil {
		d.layout, d.headings = f.guessLayout(samples)
	} else if d.layout, err = f.layoutFor(target, samples); err != nil {
		return nil, err
	}
	if last := len(d.head) - 1; last >= 0 {
		d.start.data, d.start.line = d.head[last].rest, d.head[last].restLine
		if d.spaced = f.csv && d.head[last].isSpaced(); d.spaced {
			f.warn("as in its header, a space after a delimiter was taken for part of that")
		}
		if last > 0 {
			f.warn("%s skipped above the header on line %d", count(last, "line"), d.head[last].line)
		}
	}
	for d.least = len(d.columnOf); d.least > 0 && d.columnOf[d.least-1] == padding; {
		d.least--
	}
	return d, nil
}

func (f *File) readDelimited(in *input, target Target, emit func(Rows) error) error {
	if target.Columns == nil {
		target.Columns = []Column{}
	}
	d, err := f.openDelimited(in, target)
	if err != nil {
		return err
	}
	start := *d.start
	d.target.Columns = f.spelled(target.Columns, d.delimiter, func(surveys []survey) { d.survey(start, surveys) })
	return d.read(emit)
}

// outcome is what became of a chunk.
type outcome struct {
	batches
	blank int
	ended bool
}

func (d *delimited) read(emit func(Rows) error) (err error) {
	names := d.target.names()
	if d.forceNull, err = markColumns(d.options.forceNull, names); err != nil {
		return err
	}
	if d.forceNotNull, err = markColumns(d.options.forceNotNull, names); err != nil {
		return err
	}
	for column := range names {
		d.absent = append(d.absent, !slices.Contains(d.columnOf, column))
	}
	d.warnOfAbsent(d.target, d.absent)
	blank, ended := 0, false
	err = eachChunk(d.chunks, d.parse, func(c chunk, o *outcome) error {
		if ended && len(bytes.TrimSpace(c.data)) > 0 {
			return d.locate(fault{line: c.line, err: errAfterEnd})
		}
		// Where such a row ends is not known, so it cannot be set aside.
		for _, at := range o.faults {
			if d.rejected != nil && (errors.Is(at.err, errOpenQuote) || errors.Is(at.err, errAfterEnd)) {
				return d.locate(at)
			}
		}
		blank, ended = blank+o.blank, ended || o.ended
		return d.deliver(&o.batches, c.done, d.chunks.in.size, emit)
	})
	if blank > 0 {
		d.warn("%s skipped; SKIP_BLANK_ROWS false loads such rows as NULLs", count(blank, "empty row"))
	}
	return err
}

func (d *delimited) parse(c chunk) *outcome {
	o := &outcome{batches: batches{columns: d.target.Columns, absent: d.absent, expected: bytes.Count(c.data, []byte{d.lineEnd}) + 1}}
	records, clean := d.scan(c), isCleanText(c.data)
	for len(o.faults) == 0 || d.rejectsPath != "" {
		var column string
		err := records.next()
		switch {
		case err == nil && d.isBlank(records.fields):
			o.blank += min(len(records.fields)-1, 1)
			continue
		case err == nil:
			column, err = d.appendRow(o.row(), records, clean)
		case errors.Is(err, io.EOF):
			o.ended = records.ended
			return o
		}
		if err != nil {
			o.drop(fault{records.start, column, err, string(records.spelled())})
		} else {
			o.keep(records.start)
		}
	}
	return o
}

// isBlank is true for an empty line that cannot be a row, and for a row of empty cells if those are skipped.
func (d *delimited) isBlank(fields []field) bool {
	if len(d.columnOf) == 1 || len(fields) > 1 && !d.skipBlankRows {
		return false
	}
	for _, f := range fields {
		if f.literal || len(f.text) > 0 && (f.text[0] > ' ' || len(bytes.TrimSpace(f.text)) > 0) {
			return false
		}
	}
	return true
}

// view returns a string that must not outlive the bytes.
func view(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

// appendRow returns, with an error, the name of the column at fault. clean says that the chunk is valid text.
func (d *delimited) appendRow(cols []*vector.Vector, records *scanner, clean bool) (string, error) {
	if len(records.fields) > len(d.columnOf) || len(records.fields) < d.least {
		return "", d.wrongWidth(records)
	}
	for i, f := range records.fields {
		column := d.columnOf[i]
		if column == padding && len(bytes.TrimSpace(f.text)) > 0 {
			return "", d.errNoHeading(i)
		}
		if column < 0 || cols[column] == nil {
			continue
		}
		out, text := cols[column], view(f.text)
		if d.isNull(f, column) {
			out.AppendNull()
			continue
		}
		if out.Type.Kind.IsString() {
			if d.escapeFormulas && isFormula(f.text) && text[0] == '\'' {
				text = text[1:]
			}
			// An escape of the text format can stand for any byte.
			if clean && (d.csv || !f.literal) && (out.Type.Precision == 0 || len(text) <= int(out.Type.Precision)) {
				out.AppendText(text)
				continue
			}
		}
		if err := d.target.Columns[column].spelling.appendValue(out, text, d.Zone); err != nil {
			return d.target.Columns[column].Name, d.explain(err, column, f, records)
		}
	}
	return "", nil
}

func (d *delimited) isNull(f field, column int) bool {
	if view(f.text) == d.null && (f.literal && d.forceNull[column] || !f.literal && !d.forceNotNull[column]) || d.isNullWord(f) {
		return true
	}
	// No value of such a type is blank, so quotes or spaces cannot have been meant to tell it from NULL.
	if len(f.text) > 0 && f.text[0] > ' ' || d.null != "" || d.forceNotNull[column] {
		return false
	}
	kind := d.target.Columns[column].Type.Kind
	return !kind.IsString() && kind != vector.Bytea && kind != vector.Enum && len(bytes.TrimSpace(f.text)) == 0
}

// survey adds the values in a chunk to the survey of each column, and counts its rows.
func (d *delimited) survey(c chunk, surveys []survey) (rows int64) {
	for records := d.scan(c); ; rows++ {
		if err := records.next(); errors.Is(err, io.EOF) {
			return rows
		} else if err != nil || len(records.fields) > len(d.columnOf) || len(records.fields) < d.least {
			continue
		}
		for i, f := range records.fields {
			if column := d.columnOf[i]; column >= 0 && surveys[column].possible != 0 && (view(f.text) != d.null || f.literal) && !d.isNullWord(f) {
				surveys[column].add(view(f.text), records.start)
			}
		}
	}
}

// describeDelimited reads the whole file to learn its columns.
func (t *Table) describeDelimited(in *input) error {
	d, err := t.openDelimited(in, Target{})
	if err != nil {
		return err
	}
	if len(d.head) == 0 && (t.header || len(d.start.data) == 0) {
		return t.fail(errNoColumns)
	}
	type result struct {
		surveys []survey
		rows    int64
	}
	fresh := func() []survey { return slices.Repeat([]survey{t.newSurvey()}, len(d.headings)) }
	all := fresh()
	err = eachChunk(d.chunks, func(c chunk) result {
		surveys := fresh()
		return result{surveys, d.survey(c, surveys)}
	}, func(_ chunk, part result) error {
		for i := range all {
			all[i].merge(part.surveys[i])
		}
		t.Rows += part.rows
		return nil
	})
	return cmp.Or(err, t.inferColumns(d.headings, all, d.delimiter))
}

func (t *Table) scanDelimited(in *input, columns []Column, emit func(Rows) error) error {
	d, err := t.openDelimited(in, Target{})
	if err != nil {
		return err
	}
	if !slices.Equal(d.headings, t.headings) {
		return t.fail(errChanged)
	}
	d.target.Columns = columns
	return d.read(emit)
}
