package files

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// class is what a cell looks like, whatever its column's type. It tells headings and notes from data.
type class uint8

const (
	blankCell class = iota
	// missingCell holds a word such as n/a.
	missingCell
	textCell
	numberCell
	dateCell
	classes
)

var missingMarkers = []string{"", "na", "n/a", "#n/a", "null", "none", "nil", "nan", "-", "--", "?", ".", "..", "...", ":", `\n`}

func classOf(text string) class {
	switch {
	case text == "":
		return blankCell
	case slices.Contains(missingMarkers, strings.ToLower(text)):
		return missingCell
	case !strings.ContainsAny(text, digits):
		return textCell
	case (&survey{possible: asNumber, tolerant: true}).addNumber(strings.TrimSuffix(text, "%")) != 0:
		return numberCell
	case new(survey).addTime(text, 0) != 0:
		return dateCell
	}
	return textCell
}

func (r record) class(i int) class { return classOf(r.cell(i)) }

// has reports whether any cell is of that class.
func (r record) has(c class) bool {
	return slices.ContainsFunc(r.fields, func(text string) bool { return classOf(strings.TrimSpace(text)) == c })
}

func (r record) hasValue() bool { return r.has(numberCell) || r.has(dateCell) }

// isProse reports whether text has a word, and is not one run of capitals and digits as a code is.
func isProse(text string) bool {
	words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) })
	return slices.ContainsFunc(words, func(word string) bool { return len(word) >= 3 }) &&
		(strings.Contains(text, " ") || !strings.ContainsAny(text, digits) && (text != strings.ToUpper(text) || text == strings.ToLower(text)))
}

// census counts a column's cells by class.
type census [classes]int

func (c census) values() int { return c[numberCell] + c[dateCell] }

// isTyped reports whether the column has numbers or dates, at least that many, and no text.
func (c census) isTyped(least int) bool { return c.values() >= least && c[textCell] == 0 }

// isAlwaysFilled reports whether the column has cells, none of which is empty.
func (c census) isAlwaysFilled() bool { return c[blankCell]+c[missingCell] == 0 && c != census{} }

// censusOf counts the cells of the records that fit a width.
func censusOf(records []record, width int) []census {
	columns := make([]census, width)
	for _, r := range records {
		if !r.fits(width) {
			continue
		}
		for i := range columns {
			columns[i][r.class(i)]++
		}
	}
	return columns
}

// leavesGap reports whether the record has nothing in a column that others always fill.
func (r record) leavesGap(others []census) bool {
	for i, column := range others {
		if column.isAlwaysFilled() && (r.cell(i) == "" || r.cell(i) == "-") {
			return true
		}
	}
	return false
}

// headsValues reports whether the record has text above a column that is mostly numbers or dates, and is not like its rows.
func (r record) headsValues(below []census) bool {
	heads := false
	for i, column := range below {
		if column.values() <= column[textCell] {
			continue
		}
		own := r.class(i)
		if own >= numberCell && column[own] > 0 && !r.hasNumberedHeadings() {
			return false
		}
		heads = heads || own == textCell
	}
	return heads
}

// isLikeRows reports whether the record has numbers or dates where those below it do, and text above none of them.
func (r record) isLikeRows(below []census) bool {
	alike := false
	for i, column := range below {
		switch own := r.class(i); {
		case !column.isTyped(1) || own <= missingCell:
		case column[own] == 0:
			return false
		default:
			alike = true
		}
	}
	return alike && (r.has(dateCell) || !r.hasNumberedHeadings())
}

// hasNumberedHeadings reports whether the record's numbers are years, or rise side by side, as in a pivot table's header.
func (r record) hasNumberedHeadings() bool {
	const firstYear, lastYear = 1800, 2200
	var numbers, places []int
	for i := range r.fields {
		if r.class(i) != numberCell {
			continue
		}
		n, err := strconv.Atoi(r.cell(i))
		if err != nil {
			return false
		}
		numbers, places = append(numbers, n), append(places, i)
	}
	if len(numbers) == 0 {
		return false
	}
	if slices.Min(numbers) >= firstYear && slices.Max(numbers) <= lastYear {
		return true
	}
	sideBySide := places[len(places)-1]-places[0] == len(places)-1
	return sideBySide && slices.IsSorted(numbers) && (len(numbers) > 2 || len(numbers) == 2 && numbers[1] == numbers[0]+1)
}
