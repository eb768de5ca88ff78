package settings

import (
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Forgives reports whether a statement that fills a dynamic table goes on after an error. A dump
// can hold a table whose query fails on its rows, and that must not cost the rest of the database.
func (s *Settings) Forgives(err error) bool {
	// These classes of SQLSTATE are cardinality, data, constraint, Go function and limit.
	inRows := []string{"21", "22", "23", "38", "54"}
	return s.Restoring && slices.ContainsFunc(inRows, func(class string) bool { return strings.HasPrefix(sqlerr.CodeOf(err), class) })
}
