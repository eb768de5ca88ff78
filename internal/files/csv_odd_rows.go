package files

import (
	"bytes"
	"slices"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// An odd row fits the table but is not data: units, a second header, a note or a total. Leaving one out on a guess
// could lose data, and loading it gives wrong sums and types, so it is an error that names the option for each reading.
// Such rows are looked for in the first records and at the end, where they stand and where looking costs nothing.

// oddities is what was found in a chunk.
type oddities struct {
	// odd has an error for the line of each odd row.
	odd map[int]error
	// footerLine begins the last records that are no rows, or is 0. footerSize is the option FOOTER that skips them.
	footerLine, footerSize int
}

const keepHint = "ALL_ROWS true if it is data"

func (o *oddities) add(r record, what, remedy string, args ...any) {
	if o.odd == nil {
		o.odd = map[int]error{}
	}
	if o.odd[r.line] == nil {
		o.odd[r.line] = sqlerr.WithHint(badFormat("the row looks like %s, not like data", what), "add the option "+remedy+", or "+keepHint, args...)
	}
}

// inspect is shown each chunk of rows before it is parsed. It takes off the footer, and marks the odd rows.
func (d *delimited) inspect(c *chunk) error {
	var last []record
	if c.isLast {
		last = d.lastRecords(*c)
		kept := len(last) - d.footer
		if kept < 0 && d.start.data != nil {
			return d.fail(badFormat("the rows that FOOTER %d skips are longer than %d KiB", d.footer, tailSize()>>10))
		}
		if kept = max(kept, 0); kept < len(last) {
			c.data, last = c.data[:len(c.data)-last[kept].left], last[:kept]
		}
	}
	isFirst := d.start.data == nil
	if isFirst {
		d.start, d.rows = *c, d.firstRecords(*c)
	}
	d.inspectEnd(&c.oddities, last)
	if isFirst && d.seeksOddRows() {
		d.inspectStart(&c.oddities)
	}
	return nil
}

func (d *delimited) seeksOddRows() bool { return d.csv && !d.allRows && !d.matchHeader && d.width > 0 }

// lastRecords returns enough of them to reach back past the footer to some rows.
func (d *delimited) lastRecords(c chunk) []record {
	const someRows = 3
	for size := 1 << 10; ; size *= 4 {
		from := d.cut(c.data[:max(len(c.data)-size, 0)])
		tail := chunk{data: c.data[from:], line: c.line + bytes.Count(c.data[:from], []byte{d.lineEnd})}
		last := slices.Collect(d.records(tail))
		if from == 0 || countFitting(last, d.width) > d.footer+someRows {
			return last
		}
	}
}

// rowsBut returns the census of the sample's rows, without those that are left out.
func (d *delimited) rowsBut(leftOut func(record) bool) []census {
	return censusOf(slices.DeleteFunc(slices.Clone(d.rows), leftOut), d.width)
}

// inspectEnd walks up from the end for as long as records are not data.
func (d *delimited) inspectEnd(o *oddities, last []record) {
	isMisfit := func(r record) bool { return len(r.fields) < d.least || r.used() > d.width }
	top, totals := len(last), map[int]bool{}
	for at, r := range slices.Backward(last) {
		mayBeOdd := d.seeksOddRows() && !isMisfit(r)
		totals[at] = mayBeOdd && d.isLastTotal(r)
		if isMisfit(r) || totals[at] || mayBeOdd && (d.isNote(r) || d.isFootnote(last, at)) {
			top = at
		} else if !mayBeOdd || !isStatistic(r) { // An average is odd only below a total or a note.
			break
		}
	}
	if top == len(last) || len(d.rows) == 0 || last[top].line == d.rows[0].line {
		return
	}
	o.footerLine, o.footerSize = last[top].line, d.footer+len(last)-top
	for at := top; at < len(last); at++ {
		switch r := last[at]; {
		case totals[at]:
			o.add(r, "a total", "FOOTER %d to skip it", o.footerSize)
		case !isMisfit(r) && (at == top || !isMisfit(last[top])):
			o.add(r, "a footer", "FOOTER %d to skip it", o.footerSize)
		}
	}
}

func (d *delimited) inspectStart(o *oddities) {
	const setAside = "REJECTS 'path' to set it aside"
	rows := d.rows
	if o.footerLine != 0 {
		rows = slices.DeleteFunc(slices.Clone(rows), func(r record) bool { return r.line >= o.footerLine })
	}
	subheaders := d.countSubheaders(rows)
	for at, r := range rows {
		isTotal := at == 0 && d.isFirstTotal(r)
		switch {
		case isTotal && len(d.head) > 0:
			o.add(r, "a total", "HEADER_ROWS %d to skip it", d.headerRows+1)
		case isTotal:
			o.add(r, "a total", "SKIP %d to skip it", r.restLine-1)
		case at < subheaders && d.hasDoubtfulHeader():
			o.add(r, "a second header", "SKIP %d if it names the columns, HEADER_ROWS %d to skip it", r.line-1, d.headerRows+subheaders)
		case at < subheaders:
			o.add(r, "units or a second header", "HEADER_ROWS %d to skip it, SKIP %d if it names the columns", d.headerRows+subheaders, r.line-1)
		case at > 0 && d.beginsTable(r, rows[at+1:]):
			o.add(r, "the header of another table", "SKIP %d to read from it on", r.line-1)
		case r.isComment && d.rowsBut(func(r record) bool { return r.isComment })[0].isTyped(2):
			o.add(r, "a comment", "COMMENT '#' to skip it")
		case d.isSubtotal(r):
			o.add(r, "a subtotal", setAside)
		case d.isNote(r):
			o.add(r, "a note", setAside)
		}
	}
}

// beginsTable reports whether a row after a blank line is a header for the rows that follow.
func (d *delimited) beginsTable(r record, rest []record) bool {
	if !r.afterBlank || r.filled() < max(d.width, 2) || r.hasValue() || len(rest) == 0 || rest[0].afterBlank {
		return false
	}
	for i, column := range censusOf(rest, d.width) {
		if column.isTyped(1) && r.class(i) == textCell {
			return true
		}
	}
	return false
}

// isNote reports whether a row has words where others begin with a number or a date, and lacks what others always have.
func (d *delimited) isNote(r record) bool {
	mayBeNote := func(r record) bool { return r.filled() < d.width && isProse(r.cell(0)) && r.class(0) == textCell }
	// Rows without a header that go to a table most likely come from a program, and the table's types judge them.
	if !d.header && d.headings == nil || !mayBeNote(r) {
		return false
	}
	if !slices.ContainsFunc(d.rows[:min(len(d.rows), 3)], func(r record) bool { return r.class(0) >= numberCell }) {
		return false
	}
	others := d.rowsBut(func(r record) bool { return mayBeNote(r) || r.totalLabel() >= 0 })
	// A word among numbers may be one more key, if its row has values.
	return others[0].isTyped(2) && r.leavesGap(others) && (others[0][dateCell] > 0 || !r.hasValue())
}

// isFootnote reports whether a record is in a last block of lone texts, which a blank line parts from full rows.
func (d *delimited) isFootnote(last []record, at int) bool {
	isLone := func(r record) bool { return r.used() == 1 && isProse(r.cell(0)) }
	for ; at > 0 && isLone(last[at]); at-- {
		if last[at].afterBlank {
			isDoubleSpaced := len(d.rows) > 1 && d.rows[1].afterBlank && !isLone(d.rows[1])
			return !isDoubleSpaced && last[at].leavesGap(d.rowsBut(func(r record) bool { return r.line >= last[at].line || r.totalLabel() >= 0 }))
		}
	}
	return false
}

var errRepeatedHeader = sqlerr.WithHint(badFormat("the row repeats the header"),
	"add the option REJECTS 'path' to set such rows aside, or "+keepHint)

// repeatsHeader finds the seams of files that were joined.
func (d *delimited) repeatsHeader(fields []field) bool {
	if len(d.repeated) == 0 || len(fields) < len(d.repeated) {
		return false
	}
	for i, heading := range slices.Backward(d.repeated) {
		if text := view(fields[i].text); text != heading && (i > 0 || text != byteOrderMark+heading) {
			return false
		}
	}
	return true
}
