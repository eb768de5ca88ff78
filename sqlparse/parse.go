package sqlparse

import (
	"io"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Parse parses statements separated by semicolons. Empty ones are skipped.
func Parse(text string) ([]Statement, error) {
	return ParseAt(text, sqlerr.Pos{Line: 1, Column: 1})
}

// ParseAt is Parse for a text that begins at start in some larger script.
func ParseAt(text string, start sqlerr.Pos) ([]Statement, error) {
	return nil, sqlerr.Unsupported("parsing")
}

// ParseExpr parses a text that is exactly one expression.
func ParseExpr(text string) (Expr, error) {
	return nil, sqlerr.Unsupported("parsing")
}

// QuoteIdent returns name as an identifier, in quotes only if it needs them.
func QuoteIdent(name string) string { return name }

// Source is the text of one statement of a script.
type Source struct {
	// Text runs from the statement's first token through its semicolon, if any.
	Text  string
	Start sqlerr.Pos
}

// Script yields a script's statements one by one, reading no further than the
// line on which each ends.
type Script interface {
	// Next returns the next statement, or io.EOF after the last.
	Next() (Source, error)
	// Unfinished reports whether a statement, string or comment has begun and
	// not ended. A shell calls it from its reader's Read, to choose a prompt.
	Unfinished() bool
}

// Dialect is a flavour of SQL text that parses to this package's tree.
type Dialect interface {
	// Name is the dialect's name on the command line.
	Name() string
	// Parse is like ParseAt. One statement of text may become none or several.
	Parse(text string, start sqlerr.Pos) ([]Statement, error)
	// NewScript splits the text of r into statements.
	NewScript(r io.Reader) Script
}

// Postgres is the default dialect.
type Postgres struct{}

// Name returns "postgres".
func (Postgres) Name() string { return "postgres" }

// Parse calls ParseAt.
func (Postgres) Parse(text string, start sqlerr.Pos) ([]Statement, error) {
	return ParseAt(text, start)
}

// NewScript splits the text of r at semicolons.
func (Postgres) NewScript(r io.Reader) Script { return nil }
