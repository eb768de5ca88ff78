package sqlerr

import (
	"strings"

	"github.com/agnivade/levenshtein"
)

// Longer names are no typing mistakes, and comparing them takes quadratic time.
const longestSuggested = 128

// Suggest adds a "did you mean" hint if one of known is close to name.
func Suggest(e *Error, name string, known []string) *Error {
	if len(name) > longestSuggested {
		return e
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
	if best == "" {
		return e
	}
	return WithHint(e, "did you mean %q?", best)
}
