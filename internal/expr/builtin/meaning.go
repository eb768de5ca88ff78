package builtin

import (
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
)

// Meaning is what a function's answer depends on besides its arguments, the time and the
// session's zone. A dynamic table keeps its own, because a retraction has to compute what
// the insertion computed. The zero value is today's.
type Meaning struct {
	Zones *datetime.ZoneBook
	// Revision is 0 for the latest.
	Revision int
}

// Predates reports whether a kernel has to answer as it did before the correction that made a revision.
func (m Meaning) Predates(revision int) bool { return m.Revision != 0 && m.Revision < revision }

// The revisions of the functions. The first is from before any correction.
const (
	FirstRevision  = 1
	SecondRevision = 2
)

// Corrections has, for each revision after the first, the stored names of the functions whose answers it
// changed. A cast is "::" and the name of its result's type. To correct a function, append to this list,
// and keep its old answer for a Meaning that Predates the new revision.
var Corrections = [][]string{{
	// Floats are correctly rounded, and numerics have PostgreSQL's scales. Package catalog finds which plans rounded a numeric.
	"exp", "ln", "log", "log10", "^", "pow", "power", "cbrt", "||/", "sin", "cos", "tan", "cot", "asin", "acos", "atan", "atan2",
	"sinh", "cosh", "tanh", "asinh", "acosh", "atanh", "variance", "var_pop", "var_samp", "stddev", "stddev_pop", "stddev_samp",
	// Number templates follow PostgreSQL's rules. So does to_char, if it takes a number.
	"to_number",
	// Letters outside ASCII have cases.
	"lower", "upper", "initcap", "~~*", "!~~*",
	// Package catalog finds which plans read a date or a zone from text.
	// Regular expressions are read and matched by PostgreSQL's rules.
	"~", "~*", "!~", "!~*", "similar_to_escape", "substring", "regexp_count", "regexp_instr", "regexp_like", "regexp_match",
	"regexp_matches", "regexp_replace", "regexp_split_to_array", "regexp_split_to_table", "regexp_substr",
}}

// LatestRevision is the revision under which queries are planned.
func LatestRevision() int { return FirstRevision + len(Corrections) }

// CorrectedSince lists the functions whose answers have changed since a revision.
func CorrectedSince(revision int) []string {
	return slices.Concat(Corrections[min(max(revision-FirstRevision, 0), len(Corrections)):]...)
}

// ReadsUnicode reports whether a function's answers depend on Go's Unicode tables.
func ReadsUnicode(name string) bool {
	return strings.HasPrefix(strings.TrimPrefix(name, "mysql_"), "regexp_") ||
		slices.Contains([]string{"lower", "upper", "initcap", "~~*", "!~~*", "~", "~*", "!~", "!~*", "substring"}, name)
}
