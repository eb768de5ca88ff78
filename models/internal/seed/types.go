package seed

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/models/internal/build"
	"github.com/deltaloom/deltaloom/models/internal/sqltext"
	"github.com/deltaloom/deltaloom/sqlparse"
)

const (
	// A number with a leading zero is a code, which would lose the zero.
	whole     = `[-+]?(0|[1-9]\d*)`
	day       = `\d{4}-\d\d-\d\d`
	timeOfDay = `[ T]\d\d:\d\d(:\d\d(\.\d+)?)?`
)

// candidates are tried in order. A column takes the first type that all its values are spelt as and fit in.
var candidates = []struct {
	kind     vector.Kind
	spelling *regexp.Regexp
}{
	{vector.Int4, spelt(whole)},
	{vector.Int8, spelt(whole)},
	{vector.Numeric, spelt(`(` + whole + `(\.\d*)?|[-+]?\.\d+)([eE][-+]?\d+)?`)},
	{vector.Bool, spelt(`(?i)true|false`)},
	{vector.Date, spelt(day)},
	{vector.Timestamp, spelt(day + `(` + timeOfDay + `)?`)},
	{vector.TimestampTZ, spelt(day + `(` + timeOfDay + `(Z| ?[-+]\d\d(:?\d\d)?| UTC)?)?`)},
}

// localValue matches numbers and dates in forms that depend on the country, and marks of a missing value.
var (
	localValue = spelt(`[-+(−]?[$€£]?\d{1,3}([,.' \x{a0}\x{202f}’]\d+)+ ?[%€]?\)?|\d{1,4}[/.-](\d\d?|[A-Za-z]{3})[/.-]\d{1,4}([ T].*)?|[$€£][\d.]+|[\d.]+ ?[%€]`)
	missing    = spelt(`(?i)na|n/a|#n/a|none|nan|-|\\n`)
)

func spelt(pattern string) *regexp.Regexp { return regexp.MustCompile(`^\s*(` + pattern + `)\s*$`) }

func (f *file) declaredTypes() (map[string]vector.Type, error) {
	declared := map[string]vector.Type{}
	for _, entry := range f.format.Types {
		name := entry.Key
		if !slices.Contains(f.names, name) {
			name = build.Fold(name)
		}
		if !slices.Contains(f.names, name) {
			return nil, entry.At.Errorf("%s: %w", f.path, sqltext.Unknown("column", entry.Key, f.names))
		}
		parsed, _ := sqlparse.ParseExpr("NULL::" + entry.Value.Text())
		cast, ok := parsed.(*sqlparse.Cast)
		if !ok {
			return nil, entry.At.Errorf("%q is not a type", entry.Value.Text())
		}
		found, err := expr.LookupType(cast.Type.Name, cast.Type.Modifiers)
		if err != nil {
			return nil, entry.At.Wrap(err)
		}
		if declared[name] = found; cast.Type.Array {
			declared[name] = vector.ArrayOf(found.Kind)
		}
	}
	return declared, nil
}

func (f *file) column(column int, declared map[string]vector.Type, table *Table) (*vector.Vector, error) {
	name := f.names[column]
	to, isDeclared := declared[name]
	if !isDeclared {
		for _, candidate := range candidates {
			if f.firstUnlike(column, candidate.spelling) < 0 {
				if values, _, err := f.convert(column, candidate.kind.Type()); err == nil {
					return values, nil
				}
			}
		}
		if warning := f.doubt(column); warning != "" {
			table.Warnings = append(table.Warnings, warning)
		}
		to = vector.Text.Type()
	}
	values, row, err := f.convert(column, to)
	if err != nil {
		if strings.Contains(err.Hint, "DATE_ORDER") {
			err.Hint = "set the seed's date_order to mdy or dmy"
		}
		return nil, f.at(f.lines[row]).Errorf("column %q: %w", name, err)
	}
	return values, nil
}

// firstUnlike returns the first row whose value matches none of the patterns, or -1.
func (f *file) firstUnlike(column int, patterns ...*regexp.Regexp) int {
	return slices.IndexFunc(f.cells[column], func(text string) bool {
		return !isNull(text) && !slices.ContainsFunc(patterns, func(p *regexp.Regexp) bool { return p.MatchString(text) })
	})
}

// doubt returns a warning for a column that stays text though it seems to hold numbers or dates.
func (f *file) doubt(column int) string {
	number, moment := candidates[2].spelling, candidates[len(candidates)-1].spelling
	if f.firstUnlike(column, number, moment, localValue, missing) >= 0 || f.firstUnlike(column, missing) < 0 {
		return ""
	}
	row := max(f.firstUnlike(column, number, moment), 0)
	return fmt.Sprintf("%s: the column %q is text, as %q is no plain number or ISO date; set column_types to say what it is",
		f.at(f.lines[row]), f.names[column], f.cells[column][row])
}
