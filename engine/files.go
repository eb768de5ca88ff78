package engine

import (
	"context"
	"io"

	"github.com/deltaloom/deltaloom/engine/internal/statement"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// WithoutFileAccess refuses, with SQLSTATE 42501, every statement that names a file:
// COPY with a path or with REJECTS, read_csv and its kin. Use it where SQL comes
// from people who may not read and write the program's files.
func WithoutFileAccess() Option {
	return tuning.Func(func(config *tuning.Config) error {
		config.Files.Denied = true
		return nil
	})
}

// CopyInput returns a context under which COPY FROM STDIN reads r to its end.
// Only the goroutine that runs the statement calls r, and other writers wait meanwhile.
// Without it, RunScript takes the rows from the lines after the statement, up to \. alone on a line.
func CopyInput(ctx context.Context, r io.Reader) context.Context {
	return context.WithValue(ctx, statement.Stdin{}, r)
}

// CopyOutput returns a context under which COPY TO STDOUT writes to w. It has
// written everything by the time that the statement returns, and does not close w.
//
// If w, or the reader of CopyInput, has the method
//
//	BeginCopy(columns int, binary bool) error
//
// that is called before any data passes. Such a w gets each row in one Write, in the formats that have rows.
func CopyOutput(ctx context.Context, w io.Writer) context.Context {
	return context.WithValue(ctx, statement.Stdout{}, w)
}

// withInlineData gives COPY FROM STDIN the lines that follow it in a script, unless it has another input.
func withInlineData(ctx context.Context, parsed *statement.Statement, script sqlparse.Script) context.Context {
	if inline, ok := script.(sqlparse.DataScript); ok && parsed.ReadsStdin() && ctx != nil && ctx.Value(statement.Stdin{}) == nil {
		return CopyInput(ctx, inline.Data())
	}
	return ctx
}
