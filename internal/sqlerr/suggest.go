package sqlerr

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Longer names are no typing mistakes, and comparing them takes quadratic time.
const longestSuggested = 128

// Suggest adds a "did you mean" hint if one of known is close to name.
func Suggest(e *Error, name string, known []string) *Error {
	if best := closest(name, known); best != "" {
		return WithHint(e, "did you mean %q?", best)
	}
	return e
}

// SuggestRelation is Suggest for the names that can follow a schema, which may be empty. The hint
// keeps the schema and quotes as SQL does, so that copying it cannot lead to another relation.
func SuggestRelation(e *Error, schema, name string, known []string) *Error {
	quote := func(name string) string { return `"` + strings.ReplaceAll(name, `"`, `""`) + `"` }
	switch best := closest(name, known); {
	case best == "":
		return e
	case schema == "":
		return WithHint(e, "did you mean %s?", quote(best))
	default:
		return WithHint(e, "did you mean %s.%s?", quote(schema), quote(best))
	}
}

// closest returns "" if none of known is close.
func closest(name string, known []string) string {
	if len(name) > longestSuggested {
		return ""
	}
	best, bestDistance := "", max(2, len(name)/3)+1
	for _, candidate := range known {
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if distance >= len(name) || candidate == name {
			continue
		}
		if distance < bestDistance || distance == bestDistance && best != "" && candidate < best {
			best, bestDistance = candidate, distance
		}
	}
	return best
}
