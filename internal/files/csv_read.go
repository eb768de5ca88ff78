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
	// start is the first chunk of rows, and rows its first records.
	start chunk
	rows  []record
	// headings is set if the file's own columns are read.
	headings []string
	// repeated is the header, if a row that equals it is an error.
	repeated []string

	absent, forceNull, forceNotNull []bool
	// width is the number of fields without the padding at the end, and least the fewest that a row may have.
	width, least int
}

// openDelimited leaves the file before its first row. Without columns in target, the file's own are read.
func (f *File) openDelimited(in *input, target Target) (*delimited, error) {
	d := &delimited{File: f, target: target, chunks: f.newChunker(in)}
	peeked, err := in.peek(peekSize)
	if err != nil {
		return nil, f.fail(err)
	}
	s := f.syntax
	s.lineEnd = s.lineEndOf(peeked)
	// Where records end depends on the delimiter, which the first lines have yet to show.
	d.chunks.cut, d.chunks.lineEnd = s.cutLines, s.lineEnd
	if err := d.chunks.skipLines(f.skip); err != nil {
		return nil, err
	}
	start, err := d.chunks.first()
	if err != nil {
		return nil, err
	}
	samples := f.samples(s, &start)
	if target.Columns == nil {
		d.layout, d.headings, err = f.guessLayout(samples)
	} else {
		d.layout, err = f.layoutFor(target, start, samples)
	}
	if err != nil {
		return nil, cmp.Or(f.checkLines(start, s.lineEnd), err)
	}
	d.width = len(d.columnOf)
	for d.width > 0 && d.columnOf[d.width-1] == padding {
		d.width--
	}
	if d.least = d.width; f.nullPadding {
		d.least = 1
	}
	if start, err = d.afterHead(start); err != nil {
		return nil, err
	}
	d.chunks.restart(start)
	d.chunks.cut, d.chunks.inspect = d.cut, d.inspect
	_, err = d.chunks.first()
	return d, err
}

// afterHead returns the part of the first chunk that has rows.
func (d *delimited) afterHead(start chunk) (chunk, error) {
	if len(d.head) == 0 {
		return start, nil
	}
	header := d.head[len(d.head)-1]
	if d.spaced = d.csv && header.isSpaced(); d.spaced {
		d.warn("as in its header, a space after a delimiter was taken for part of that")
	}
	if above := len(d.head) - 1; above > 0 {
		d.warn("%s skipped above the header on line %d", count(above, "line"), header.line)
	}
	if d.seeksOddRows() && header.used() > 1 && !header.hasValue() {
		d.repeated = header.fields[:header.used()]
	}
	rows, headerRows := chunk{data: header.rest, line: header.restLine}, 1
	for r := range d.records(rows) {
		if headerRows == d.headerRows {
			break
		}
		rows, headerRows = chunk{data: r.rest, line: r.restLine}, headerRows+1
	}
	start.data = start.data[:len(start.data)-len(rows.data)]
	return rows, d.checkLines(start, d.lineEnd)
}

func (f *File) readDelimited(in *input, target Target, emit func(Rows) error) error {
	if target.Columns == nil {
		target.Columns = []Column{}
	}
	d, err := f.openDelimited(in, target)
	if err != nil {
		return err
	}
	start := d.chunks.ahead
	d.target.Columns = f.spelled(target.Columns, d.delimiter, func(surveys []survey) { d.survey(start, surveys) })
	return d.read(emit)
}

// outcome is what became of a chunk.
type outcome struct {
	batches
	blank     int
	ended     bool
	keptQuote int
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
	blank, ended, keptQuote := 0, false, 0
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
		blank, ended, keptQuote = blank+o.blank, ended || o.ended, cmp.Or(keptQuote, o.keptQuote)
		return d.deliver(&o.batches, c.done, d.chunks.in.size, emit)
	})
	if blank > 0 {
		d.warn("%s skipped; SKIP_BLANK_ROWS false loads such rows as NULLs", count(blank, "empty row"))
	}
	if keptQuote > 0 && d.headings == nil {
		d.warn("a quote in the middle of a field, as on line %d, was kept as text, where PostgreSQL would drop it", keptQuote)
	}
	return err
}

func (d *delimited) parse(c chunk) *outcome {
	o := &outcome{batches: batches{columns: d.target.Columns, absent: d.absent, expected: bytes.Count(c.data, []byte{d.lineEnd}) + 1}}
	records, clean := d.scan(c), d.checkText(c.data) == nil
	for len(o.faults) == 0 || d.rejectsPath != "" {
		var column string
		err := records.next()
		switch {
		case err == nil && d.isBlank(records.fields):
			o.blank += min(len(records.fields)-1, 1)
			continue
		case errors.Is(err, io.EOF):
			o.ended, o.keptQuote = records.ended, records.keptQuote
			return o
		}
		if err = d.checkRow(records, err, clean, &c.oddities); err == nil {
			column, err = d.appendRow(o.row(), records)
		}
		if err != nil {
			o.drop(fault{records.start, column, err, string(records.spelled())})
		} else {
			o.keep(records.start)
		}
	}
	return o
}

// checkRow returns what is wrong with a record whatever its columns' types. err is the scanner's, and clean says that the chunk is valid text.
func (d *delimited) checkRow(records *scanner, err error, clean bool, found *oddities) error {
	if !clean && !errors.Is(err, errOpenQuote) && !errors.Is(err, errAfterEnd) {
		err = cmp.Or(d.checkText(records.spelled()), err)
	}
	for d.nullPadding && len(records.fields) > len(d.columnOf) && len(records.fields[len(records.fields)-1].text) == 0 {
		records.fields = records.fields[:len(records.fields)-1]
	}
	switch {
	case err != nil:
		return err
	case found.odd != nil && found.odd[records.start] != nil:
		return found.odd[records.start]
	case len(records.fields) > len(d.columnOf) || len(records.fields) < d.least:
		return d.wrongWidth(records, found)
	case d.repeatsHeader(records.fields):
		return errRepeatedHeader
	}
	return nil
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

// appendRow returns, with an error, the name of the column at fault.
func (d *delimited) appendRow(cols []*vector.Vector, records *scanner) (string, error) {
	for _, column := range d.columnOf[len(records.fields):] {
		if column >= 0 && cols[column] != nil {
			cols[column].AppendNull()
		}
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
		if d.escapeFormulas && isEscapable(out.Type.Kind) && isFormula(f.text) && text[0] == '\'' {
			text = text[1:]
		}
		// An escape of the text format can stand for any byte.
		if out.Type.Kind.IsString() && (d.csv || !f.literal) && (out.Type.Precision == 0 || len(text) <= int(out.Type.Precision)) {
			out.AppendText(text)
			continue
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
	return !kind.IsTextual() && kind != vector.Bytea && kind != vector.Enum && len(bytes.TrimSpace(f.text)) == 0
}

// surveyed is what a survey of a chunk found besides its values.
type surveyed struct {
	rows int64
	// first is the first row that is wrong whatever the types, if it has an error.
	first fault
}

// survey adds the values in a chunk to the survey of each column.
func (d *delimited) survey(c chunk, surveys []survey) (s surveyed) {
	for records, clean := d.scan(c), d.checkText(c.data) == nil; ; s.rows++ {
		err := records.next()
		if errors.Is(err, io.EOF) {
			return s
		} else if err == nil && d.isBlank(records.fields) {
			continue
		}
		if err = d.checkRow(records, err, clean, &c.oddities); err != nil {
			if s.first.err == nil {
				s.first = fault{line: records.start, err: err}
			}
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
func (f *File) describeDelimited(in *input) (shape, error) {
	d, err := f.openDelimited(in, Target{})
	if err != nil {
		return shape{}, err
	}
	if len(d.head) == 0 && (f.header || len(d.rows) == 0) {
		return shape{}, d.requireBlank()
	}
	s, sampled := shape{delimiter: d.delimiter}, censusOf(d.rows, len(d.headings))
	for i, name := range f.columnNames(d.headings) {
		isMostlyValues := sampled[i].values() > sampled[i][textCell]
		s.findings = append(s.findings, finding{heading: d.headings[i], survey: f.newSurvey(), isMostlyValues: isMostlyValues})
		d.target.Columns = append(d.target.Columns, Column{Name: name})
	}
	type result struct {
		surveys []survey
		surveyed
	}
	err = eachChunk(d.chunks, func(c chunk) result {
		surveys := slices.Repeat([]survey{f.newSurvey()}, len(d.headings))
		return result{surveys, d.survey(c, surveys)}
	}, func(_ chunk, part result) error {
		if part.first.err != nil && f.rejectsPath == "" {
			return f.locate(part.first)
		}
		for i, later := range part.surveys {
			s.findings[i].survey.merge(later)
		}
		s.rows += part.rows
		return nil
	})
	return s, err
}

// requireBlank keeps a file whose start shows no columns from passing for an empty one.
func (d *delimited) requireBlank() error {
	return eachChunk(d.chunks, func(c chunk) error {
		for records := d.scan(c); ; {
			switch err := records.next(); {
			case errors.Is(err, io.EOF):
				return nil
			case err != nil || records.current().used() > 0:
				return d.locate(fault{line: records.start, err: cmp.Or(err, error(badFormat("too many blank lines come before this one")))})
			}
		}
	}, func(_ chunk, err error) error { return err })
}

func (f *File) scanDelimited(in *input, headings []string, columns []Column, emit func(Rows) error) error {
	d, err := f.openDelimited(in, Target{})
	if err != nil {
		return err
	}
	if !slices.Equal(d.headings, headings) {
		return f.fail(errChanged)
	}
	d.target.Columns = columns
	return d.read(emit)
}
