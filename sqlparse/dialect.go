package sqlparse

import (
	"io"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse/internal/scriptio"
)

// Dialect is a flavour of SQL text that parses to this package's tree.
type Dialect interface {
	// Name is the dialect's name on the command line.
	Name() string
	// Parse is like ParseAt. One statement of text may become none or several.
	Parse(text string, start sqlerr.Pos) ([]Statement, error)
	// NewScript splits the text of r into statements.
	NewScript(r io.Reader) Script
}

// Script yields a script's statements one by one, reading no further than the
// line on which each ends.
type Script interface {
	// Next returns the next statement, or io.EOF after the last. It checks no
	// syntax: a string that never ends is left for Parse to report.
	Next() (Source, error)
	// Unfinished reports whether a statement, string or comment has begun and
	// not ended. A shell calls it from its reader's Read, to choose a prompt.
	Unfinished() bool
}

// Source is the text of one statement of a script.
type Source struct {
	// Text runs from the statement's first token through its semicolon, if any.
	Text  string
	Start sqlerr.Pos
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
func (Postgres) NewScript(r io.Reader) Script { return &script{in: scriptio.NewReader(r)} }
