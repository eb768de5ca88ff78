// Package files reads and writes the files of COPY, and of read_csv and its kin,
// a batch at a time: CSV, PostgreSQL's text format, JSON Lines, Arrow IPC and Parquet.
//
// What PostgreSQL reads is read alike, with the exceptions in docs/files.md. Beyond
// that it works out how a file was saved where the file shows it, and otherwise
// fails with the option that settles it.
package files

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/support/dirguard"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// Access is what a database may do with files.
type Access struct {
	// Denied refuses every path. Streams still work.
	Denied bool
	// Database keeps files from being written among the database's own.
	Database dirguard.Guard
	// Parquet is nil unless the program has asked for it.
	Parquet Parquet
}

// Env is the surroundings of a statement that uses a file.
type Env struct {
	Access
	Context context.Context
	// Zone is that of times which name none. nil is UTC.
	Zone    *time.Location
	Workers int
	// Warn is told what was assumed or left out.
	Warn func(message string)
}

// File is a path or a stream, with the options that say how to read or write it.
type File struct {
	Env
	options
	// path is empty if in or out is to be used.
	path string
	in   io.Reader
	out  io.Writer

	// hasParts is set if the path is a folder or a pattern.
	hasParts bool
	rejected *rejects
	nullWord bool
	// warned has the warnings so far, of every part.
	warned map[string]bool
}

// Copy returns the file of a COPY. in stands for STDIN and out for STDOUT, and either may be nil.
func Copy(env Env, node *sqlparse.Copy, in io.Reader, out io.Writer) (*File, error) {
	f, purpose := &File{Env: env, path: node.Path}, copyFrom
	if node.To {
		purpose = copyTo
	}
	switch {
	case !node.Stdio:
	case node.To && out == nil:
		return nil, sqlerr.WithHint(sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "COPY TO STDOUT has nowhere to write"),
			"run it with a context from engine.CopyOutput")
	case !node.To && in == nil:
		return nil, sqlerr.WithHint(sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "COPY FROM STDIN has nothing to read"),
			"run it with a context from engine.CopyInput")
	case node.To:
		f.out = out
	default:
		f.in = in
	}
	format, hasFormat := formatOfPath(node.Path), slices.ContainsFunc(node.Options, func(o sqlparse.Option) bool { return o.Name == "format" })
	if format == textFormat && !hasFormat && !node.To && !node.Stdio && !f.Denied && isSet(f.path) {
		format = f.formatOfSet()
	}
	return f, f.configure(purpose, format, node.Options)
}

func (f *File) configure(purpose use, format string, given []sqlparse.Option) (err error) {
	f.warned = map[string]bool{}
	if f.options, err = parseOptions(purpose, format, given); err != nil {
		return err
	}
	switch {
	case f.Denied && (f.in == nil && f.out == nil || f.rejectsPath != ""):
		return sqlerr.WithHint(sqlerr.New(sqlerr.InsufficientPrivilege, "access to files from SQL is turned off"),
			"COPY FROM STDIN and COPY TO STDOUT still work")
	case f.format == parquetFormat && f.Parquet == nil:
		return sqlerr.WithHint(sqlerr.New(sqlerr.FeatureNotSupported, "this program was built without Parquet"),
			"open the database with parquet.Format() from github.com/deltaloom/deltaloom/parquet")
	}
	return nil
}

// Name is what messages call the file.
func (f *File) Name() string {
	switch {
	case f.in != nil && f.path == "":
		return "STDIN"
	case f.out != nil:
		return "STDOUT"
	}
	return fmt.Sprintf("file %q", f.path)
}

// warn keeps a folder of many like files from giving as many warnings.
func (f *File) warn(format string, args ...any) {
	const most = 20
	message := f.Name() + ": " + fmt.Sprintf(format, args...)
	if f.Warn == nil || f.warned[message] || len(f.warned) > most {
		return
	}
	if len(f.warned) == most {
		message = "there are more warnings about these files"
	}
	f.warned[message] = true
	f.Warn(message)
}

func (f *File) canceled() error {
	if f.Context.Err() == nil {
		return nil
	}
	return sqlerr.New(sqlerr.QueryCanceled, "the use of %s was canceled: %w", f.Name(), context.Cause(f.Context))
}

// Column is a column that a file is read into.
type Column struct {
	Name string
	Type vector.Type
	// HasDefault is set if leaving the column out is not the same as NULL.
	HasDefault bool

	// unread spares the work of converting a column that a query does not use.
	unread   bool
	spelling spelling
}

// Target is the columns that a file is read into.
type Target struct {
	Columns []Column
	// Listed is set if the user named them. A file may then have others, which are skipped.
	Listed bool
	// supplied has the loose names of columns that get their values from the file's folders.
	supplied []string
}

// skips reports whether a file may have a field of that name, which is none of the columns.
func (t Target) skips(name string) bool {
	return t.Listed || slices.Contains(t.supplied, looseName(name))
}

func (t Target) names() []string {
	names := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		names[i] = column.Name
	}
	return names
}

// Rows is a batch that was read. A column that the file leaves out is nil.
type Rows struct {
	*vector.Batch
	// Lines holds the line on which each row begins or, in a columnar file, its number.
	Lines []int
	// Done measures how much of Total has been read. Total is 0 if it is not known.
	Done, Total int64
}

// Read passes on the rows of the file, or of each file of a folder or a pattern, in order.
// emit may keep them, and its error is returned as it is.
func (f *File) Read(target Target, emit func(Rows) error) error {
	if _, err := f.announce(f.in, len(target.Columns)); err != nil {
		return f.fail(readError(err))
	}
	parts, err := f.parts()
	if err != nil {
		return err
	}
	return f.withRejects(parts, func() error {
		if !f.hasParts {
			return f.readFile(target, emit)
		}
		return f.readParts(parts, target, emit)
	})
}

// readParts makes f each part in turn, so that Reject names the right one.
func (f *File) readParts(parts []part, target Target, emit func(Rows) error) error {
	defer func(whole string) { f.path = whole }(f.path)
	var done, total int64
	for _, p := range parts {
		total += p.size
	}
	for _, p := range parts {
		f.path = p.path
		err := f.readPart(p, target, func(rows Rows) error {
			share := float64(rows.Done) / float64(max(rows.Total, 1))
			rows.Done, rows.Total = done+int64(share*float64(p.size)), total
			return emit(rows)
		})
		if err != nil {
			return err
		}
		done += p.size
	}
	return nil
}

func (f *File) readFile(target Target, emit func(Rows) error) error {
	return f.withInput(func(in *input) error {
		switch f.format {
		case jsonFormat:
			return f.readJSON(in, target, emit)
		case binaryFormat:
			return f.readBinary(in, target, emit)
		case arrowFormat, parquetFormat:
			return f.readColumnar(in, target, emit)
		}
		return f.readDelimited(in, target, emit)
	})
}

// fault is what is wrong with one row.
type fault struct {
	line   int
	column string
	err    error
	// text is the row as the file spells it, if the file is text.
	text string
}

// locate puts the file, and the line and column if there are any, before an error's message.
func (f *File) locate(at fault) error {
	place := f.Name()
	if at.line > 0 && (f.isColumnar() || f.format == binaryFormat) {
		place += fmt.Sprintf(", row %d", at.line)
	} else if at.line > 0 {
		place += fmt.Sprintf(", line %d", at.line)
	}
	if at.column != "" {
		place += fmt.Sprintf(", column %q", at.column)
	}
	located := *asSQLError(at.err)
	located.Message = place + ": " + shorten(located.Message)
	return &located
}

// fail is locate for an error that belongs to no row.
func (f *File) fail(err error) error {
	if err == nil {
		return nil
	}
	return cmp.Or(f.canceled(), f.locate(fault{err: err}))
}

func asSQLError(err error) *sqlerr.Error {
	if cause, ok := errors.AsType[*sqlerr.Error](err); ok {
		return cause
	}
	return badFormat("%w", err)
}

func badFormat(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.BadCopyFormat, format, args...)
}

// shorten keeps a huge value from making a huge message.
func shorten(message string) string {
	const longest = 300
	if len(message) <= longest {
		return message
	}
	return strings.ToValidUTF8(message[:longest], "") + "..."
}
