package files

import (
	"regexp"
	"slices"
	"strings"
)

var (
	unitPattern = regexp.MustCompile(`^(?:[(\[].*[)\]]|[%‰°µ\p{Sc}].{0,4}|\pL{1,3}/\pL{1,3}[²³23]?|[kcm]?m[²³23]|[kmµn]?[gm]|cm|ms|` +
		`[kMG]?(?:Wh?|Hz|Pa)|[kKMGT]i?B|hPa|m[lLAV]|s|h|(?i:sec|seconds|min|minutes|hours|days|years|met(?:er|re)s|feet|pcs|percent|lbs?|` +
		`eur|usd|gbp|chf|jpy))$`)
	// headingWords often name a column of numbers or dates, and hardly ever stand in one.
	headingWords = strings.Fields("id number count qty quantity units amount price cost sales revenue balance value score rate " +
		"age weight date day month year time")
	otherComment = regexp.MustCompile(`^(//|--|;|%) `)
)

// countSubheaders counts the first rows that belong to the header: units, descriptions, a rule, or the true names below group names.
func (d *delimited) countSubheaders(rows []record) int {
	const most = 3
	if len(d.head) == 0 {
		return 0
	}
	for n := 1; n <= min(most, len(rows)) && !rows[n-1].hasValue(); n++ {
		below := censusOf(rows[n:], d.width)
		if !slices.ContainsFunc(rows[:n], func(r record) bool { return !d.isSubheader(r, below, len(rows)-n) }) {
			return n
		}
	}
	return 0
}

// isSubheader judges a row without values. One word above a column of numbers, as in "Ann,absent", is not enough.
func (d *delimited) isSubheader(r record, below []census, rowsBelow int) bool {
	isRule := !slices.ContainsFunc(r.fields[:r.used()], func(text string) bool { return len(text) < 2 || strings.Trim(text, "-= ") != "" })
	words, dashes, isTelling, hasText, hasTextColumn := map[string]bool{}, 0, false, false, false
	for i, column := range below {
		switch text := r.cell(i); {
		case !column.isTyped(1):
			hasText, hasTextColumn = hasText || text != "" && text != "-", hasTextColumn || column.isAlwaysFilled()
		case r.class(i) == textCell:
			words[text], isTelling = true, isTelling || unitPattern.MatchString(text) || isLabel(text, headingWords)
		case text == "-":
			dashes++
		}
	}
	switch {
	case isTelling, isRule && r.used() == d.width && d.width > 1:
		return true
	case len(words) == 0:
		return dashes > 0 && !hasText
	}
	return len(words) > 1 && rowsBelow > 1 || !hasText && hasTextColumn || r.afterBlank || d.hasDoubtfulHeader()
}

// hasDoubtfulHeader reports whether the header could as well be group names, a comment or a line about the export.
func (d *delimited) hasDoubtfulHeader() bool {
	header := d.head[len(d.head)-1]
	gaps := d.width - header.filled()
	if header.cell(0) == "" { // A data frame's index has no name.
		gaps--
	}
	return gaps > 0 || header.isComment || otherComment.MatchString(header.cell(0)) || header.hasValue() && !header.hasNumberedHeadings()
}
