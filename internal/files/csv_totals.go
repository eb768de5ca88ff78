package files

import (
	"math"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// A row is a total if its numbers add up. Its label alone says little: Total is also the name of a company.

var (
	totalWords = strings.Fields("total totals subtotal sum all overall summe gesamt gesamtsumme gesamtergebnis zwischensumme totaal totale totalt " +
		"totaux somme suma summa soma celkem razem összesen yhteensä toplam итого всего 合計 合计 総計 总计 總計 小計 小计 합계")
	statisticWords = strings.Fields("average avg mean median count min minimum max maximum")
)

// isLabel reports whether a short text begins or ends with one of the words.
func isLabel(text string, words []string) bool {
	const longest = 48
	if text == "" || len(text) > longest {
		return false
	}
	isBreak := func(r rune) bool { return !unicode.IsLetter(r) }
	text = strings.TrimFunc(text, isBreak)
	first, last := text, text
	if at := strings.IndexFunc(text, isBreak); at >= 0 {
		first, last = text[:at], text[strings.LastIndexByte(text, ' ')+1:]
	}
	return text != "" && (slices.Contains(words, strings.ToLower(first)) || slices.Contains(words, strings.ToLower(last)))
}

// totalLabel returns the position of the first cell that is not empty if that says "total", or -1.
func (r record) totalLabel() int {
	at := slices.IndexFunc(r.fields, func(text string) bool { return strings.TrimSpace(text) != "" })
	if at < 0 || !isLabel(r.cell(at), totalWords) {
		return -1
	}
	return at
}

func isStatistic(r record) bool { return isLabel(r.cell(0), statisticWords) }

// isLastTotal judges a row that has no data below it.
func (d *delimited) isLastTotal(r record) bool {
	const fewestUnlabelled = 3
	if r.totalLabel() >= 0 {
		isFormula := slices.ContainsFunc(r.fields, func(text string) bool { return strings.HasPrefix(text, "=SUM(") })
		return isFormula || d.isLabelledTotal(r, d.rowsBetween(0, r.line), !d.start.isLast)
	}
	// A spreadsheet's sum needs no label, and its label may stand in any column.
	hasLabel := slices.ContainsFunc(r.fields, func(text string) bool { return isLabel(text, totalWords) })
	if !hasLabel && (!d.header || r.has(textCell)) || r.filled() >= d.width || r.has(dateCell) ||
		!r.leavesGap(d.rowsBut(func(other record) bool { return other.line >= r.line })) {
		return false
	}
	above := d.rowsBetween(0, r.line)
	return (hasLabel || len(above) >= fewestUnlabelled) && addsUp(r, above, !d.start.isLast, false)
}

// isFirstTotal judges the first row.
func (d *delimited) isFirstTotal(r record) bool {
	return r.totalLabel() >= 0 && d.isLabelledTotal(r, d.rowsBetween(r.line, math.MaxInt), !d.start.isLast)
}

// isSubtotal judges a row in the middle, where a sum that happens to fit needs more to show for it.
func (d *delimited) isSubtotal(r record) bool {
	label := r.totalLabel()
	if label < 0 {
		return false
	}
	above := d.rows[:slices.IndexFunc(d.rows, func(other record) bool { return other.line == r.line })]
	for at, other := range slices.Backward(above) {
		if other.totalLabel() >= 0 {
			above = above[at+1:]
			break
		}
	}
	isPlain := !strings.EqualFold(r.cell(label), "subtotal") && !r.leavesGap(censusOf(above, d.width))
	return !isPlain && d.isLabelledTotal(r, above, false)
}

// rowsBetween returns the rows of the first chunk that are after one line and before another.
func (d *delimited) rowsBetween(after, before int) (rows []record) {
	for r := range d.records(d.start) {
		if r.line > after && r.line < before && len(r.fields) >= d.least && r.used() <= d.width {
			rows = append(rows, r)
		}
	}
	return rows
}

// isLabelledTotal judges a row that says it is a total. partial says that the file has more rows than these.
func (d *delimited) isLabelledTotal(r record, rows []record, partial bool) bool {
	label := r.totalLabel()
	sampled := slices.DeleteFunc(slices.Clone(rows[:min(len(rows), sampleRecords)]), func(r record) bool { return r.totalLabel() >= 0 })
	others := censusOf(sampled, d.width)
	switch {
	case len(sampled) == 0 || label >= d.width || !r.has(numberCell):
		return false
	case others[label].isTyped(1), strings.EqualFold(r.cell(label), "grand total"):
		return true
	case r.has(dateCell) && !r.leavesGap(others):
		return false
	}
	return (len(rows) > 1 || r.leavesGap(others) || r.line > rows[0].line) && addsUp(r, rows, partial, true)
}

// addsUp reports whether some of the record's numbers are the sums of the rows, and no other speaks against that.
// With averages set, a number within its column's range does not.
func addsUp(r record, rows []record, partial, averages bool) bool {
	const smallestTelling = 10 // 1, 2, 3 is how most keys begin.
	return slices.ContainsFunc([]byte(".,"), func(mark byte) bool {
		sums, telling, others := 0, 0, 0
		for i := range r.fields {
			value, unit, isNumber := numberIn(r.cell(i), mark)
			if !isNumber {
				continue
			}
			switch t := tallyOf(rows, i, mark); {
			case value == 0 && (t.least >= 0 || t.most <= 0): // Only debits and credits add up to nothing.
			case t.isSum(value, unit, partial):
				sums++
				if math.Abs(value) >= smallestTelling || unit < 1 {
					telling++
				}
			case averages && (value >= t.least && value <= t.most || r.leavesGap(censusOf(rows[:1], rows[0].used()))):
				others++
			default:
				return false
			}
		}
		if partial { // A key, too, grows far beyond its first values.
			return sums > others
		}
		return telling > 0 || sums > 0 && others == 0 && averages
	})
}

// numberIn returns a cell's number, and the worth of its last digit.
func numberIn(text string, mark byte) (value, unit float64, ok bool) {
	text, ok = respell(readAmount(strings.TrimSuffix(text, "%")).number, mark)
	value, err := strconv.ParseFloat(text, 64)
	_, fraction, _ := strings.Cut(text, ".")
	return value, math.Pow10(-len(fraction)), ok && err == nil
}

// tally sums a column. plainSum leaves out the rows that may be subtotals.
type tally struct {
	sum, plainSum, least, most float64
	count                      int
}

func tallyOf(rows []record, column int, mark byte) tally {
	t := tally{least: math.Inf(1), most: math.Inf(-1)}
	for _, r := range rows {
		value, _, isNumber := numberIn(r.cell(column), mark)
		if !isNumber {
			continue
		}
		t.sum, t.least, t.most, t.count = t.sum+value, min(t.least, value), max(t.most, value), t.count+1
		if r.totalLabel() < 0 {
			t.plainSum += value
		}
	}
	return t
}

// isSum allows for rows that were rounded when they were saved. If they are only
// the file's first, which are thousands, a sum is what is far beyond every one of them.
func (t tally) isSum(value, unit float64, partial bool) bool {
	const mostRounding, floatError, farBeyond = 0.002, 1e-9, 20
	if t.count == 0 {
		return false
	}
	largest := max(t.most, -t.least)
	if partial {
		return math.Abs(value) >= min(farBeyond*largest, max(math.Abs(t.plainSum), 2*largest))
	}
	slack := min(float64(t.count)*unit/2, mostRounding*math.Abs(value)) + floatError*max(largest, math.Abs(value))
	return math.Abs(value-t.sum) <= slack || math.Abs(value-t.plainSum) <= slack
}
