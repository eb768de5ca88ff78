package sqlparse

import "strings"

// DisplayName is what system tables and statistics call an object: its name, after its schema
// unless that is public. No two objects share one, since a part that could be misread is quoted.
// It is no SQL: a statement or advice needs both parts, each through QuoteIdent.
func DisplayName(schema, name string) string {
	if schema == "public" {
		return displayPart(name)
	}
	return displayPart(schema) + "." + displayPart(name)
}

func displayPart(name string) string {
	if strings.Contains(name, ".") || strings.HasPrefix(name, `"`) {
		return QuoteIdent(name)
	}
	return name
}
