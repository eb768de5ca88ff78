package difftest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// Result is the rows of a statement, in text form.
type Result struct {
	Names, Types []string
	// Exact holds each row's values joined by bars, with NULL spelt out.
	Exact []string
	// Rows is Exact without the trailing zeros of numerics. Those are not determined
	// once a query picks among equal values, as GROUP BY and max do with 1.0 and 1.00.
	Rows []string
	// Affected is the number of rows that a write changed.
	Affected int64
}

// Database is either side of a comparison.
type Database interface {
	// Run executes one statement, given in Deltaloom's SQL.
	Run(sql string) (Result, error)
}

// addRow appends a row.
func (r *Result) addRow(value func(column int) (text string, isNull bool)) {
	exact, plain := make([]string, len(r.Types)), make([]string, len(r.Types))
	for i, typ := range r.Types {
		text, isNull := value(i)
		switch {
		case isNull:
			text = "NULL"
		case text == "" || text == "NULL" || strings.ContainsAny(text, "|\n") || strings.HasSuffix(text, " "):
			text = fmt.Sprintf("%q", text)
		}
		exact[i], plain[i] = text, text
		if strings.HasPrefix(typ, "numeric") {
			plain[i] = fraction.ReplaceAllStringFunc(text, func(digits string) string {
				return strings.TrimSuffix(strings.TrimRight(digits, "0"), ".")
			})
		}
	}
	r.Exact, r.Rows = append(r.Exact, strings.Join(exact, "|")), append(r.Rows, strings.Join(plain, "|"))
}

var fraction = regexp.MustCompile(`\.\d+`)

// Diff describes how got differs from want as a multiset of rows, and is empty if it does not.
func Diff(want, got Result) string {
	if !slices.Equal(want.Names, got.Names) || !slices.Equal(want.Types, got.Types) {
		return fmt.Sprintf("columns are %q %q, want %q %q", got.Names, got.Types, want.Names, want.Types)
	}
	surplus := map[string]int{}
	for _, row := range want.Rows {
		surplus[row]--
	}
	for _, row := range got.Rows {
		surplus[row]++
	}
	var lines []string
	for row, count := range surplus {
		if count < 0 {
			lines = append(lines, fmt.Sprintf("  missing    %s  (x%d)", row, -count))
		} else if count > 0 {
			lines = append(lines, fmt.Sprintf("  unexpected %s  (x%d)", row, count))
		}
	}
	if len(lines) == 0 {
		return ""
	}
	slices.Sort(lines)
	const shown = 20
	return fmt.Sprintf("%d rows, want %d\n%s", len(got.Rows), len(want.Rows), strings.Join(lines[:min(shown, len(lines))], "\n"))
}

// SQLState returns the code of an error from either side: "" for nil, and
// "?????" for an error that has none.
func SQLState(err error) string {
	var coded interface{ SQLState() string }
	if errors.As(err, &coded) {
		return coded.SQLState()
	}
	if err != nil {
		return "?????"
	}
	return ""
}
