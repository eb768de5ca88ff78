// Package csvload reads the files of COPY FROM, a batch at a time.
//
// It follows PostgreSQL's csv and text formats. Beyond them it reads gzip and
// byte-order marks, skips blank lines that cannot be rows, and lets a header that
// names exactly the columns set their order and follow a title. A date such as
// 03/04/2024 is refused unless DATE_ORDER settles it.
package csvload

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"time"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// maxBatchBytes ends a batch of wide rows early.
const maxBatchBytes = 16 << 20

// Read passes the rows of the file at path to emit, as columns with the given
// names and types. Lines holds the line on which each row begins. Emit may keep
// its arguments, and its error is returned as it is. Times without a zone are in
// zone, or in UTC if it is nil.
func Read(ctx context.Context, path string, options []sqlparse.Option, names []string, types []vector.Type,
	zone *time.Location, emit func(b *vector.Batch, lines []int) error) error {
	settings, err := parseOptions(options, names)
	if err != nil {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return openError(path, err)
	}
	defer func() { _ = file.Close() }() // It was only read.

	l := &loader{settings: settings, path: path, names: names, types: types, zone: zone}
	if err := l.begin(file); err != nil {
		return err
	}
	for {
		batch, lines, err := l.nextBatch(ctx)
		if err != nil || batch.Len == 0 {
			return err
		}
		if err := emit(batch, lines); err != nil {
			return err
		}
	}
}

func openError(path string, err error) error {
	code := sqlerr.IOError
	if errors.Is(err, fs.ErrNotExist) {
		code = sqlerr.UndefinedFile
	} else if errors.Is(err, fs.ErrPermission) {
		code = sqlerr.InsufficientPrivilege
	}
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return sqlerr.New(code, "could not open file %q for reading: %w", path, err)
}

// loader turns a file's records into batches.
type loader struct {
	*settings
	path  string
	names []string
	types []vector.Type
	zone  *time.Location

	records *scanner
	// columns holds the column that each field of a record goes to.
	columns []int
	// previous is the last batch, whose size the next probably has too.
	previous *vector.Batch
}

// begin leaves the scanner before the first row.
func (l *loader) begin(file io.Reader) error {
	text, err := decode(file, l.encoding)
	if err != nil {
		return l.locate(err, "")
	}
	for column := range l.names {
		l.columns = append(l.columns, column)
	}
	skip := 0
	if l.header && !l.matchHeader {
		start, err := peek(text, bufferSize)
		if err != nil {
			return l.locate(err, "")
		}
		skip = l.findHeader(start)
	}
	l.records = newScanner(text, l.settings)
	if l.matchHeader {
		return l.checkHeader()
	}
	for range skip {
		if err := l.records.next(); err != nil && !errors.Is(err, io.EOF) {
			return l.locate(err, "")
		}
	}
	return nil
}

// nextBatch returns a batch without rows at the end of the file.
func (l *loader) nextBatch(ctx context.Context) (*vector.Batch, []int, error) {
	batch := vector.EmptyBatch(l.types)
	if l.previous != nil {
		for i, col := range l.previous.Cols {
			batch.Cols[i].Words = make([]int64, 0, col.Len())
			batch.Cols[i].Data = make([]byte, 0, len(col.Data)+len(col.Data)/16)
		}
	}
	l.previous = batch

	var lines []int
	for records, size := 0, 0; batch.Len < vector.BatchSize && size < maxBatchBytes; records++ {
		if records%vector.BatchSize == 0 && ctx.Err() != nil {
			return nil, nil, sqlerr.New(sqlerr.QueryCanceled, "COPY was canceled: %w", context.Cause(ctx))
		}
		if err := l.records.next(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, nil, l.locate(err, "")
		}
		fields := l.records.fields
		if len(fields) != len(l.columns) {
			if isBlank(fields) {
				continue
			}
			return nil, nil, l.locate(l.wrongWidth(), "")
		}
		for i, column := range l.columns {
			if err := l.appendField(batch.Cols[column], column, fields[i]); err != nil {
				return nil, nil, l.locate(l.explain(err, column, fields[i]), l.names[column])
			}
			size += len(fields[i].text)
		}
		lines = append(lines, l.records.start)
		batch.Len++
	}
	return batch, lines, nil
}

func isBlank(fields []field) bool {
	return len(fields) == 1 && !fields[0].literal && len(bytes.TrimSpace(fields[0].text)) == 0
}

// locate puts the file, the current line and the column, if any, before an error's message.
func (l *loader) locate(err error, column string) error {
	cause, ok := errors.AsType[*sqlerr.Error](err)
	if !ok {
		cause = sqlerr.New(sqlerr.BadCopyFormat, "%w", err)
	}
	place := fmt.Sprintf("file %q", l.path)
	if l.records != nil {
		place += fmt.Sprintf(", line %d", l.records.start)
	}
	if column != "" {
		place += fmt.Sprintf(", column %q", column)
	}
	located := *cause
	located.Message = place + ": " + shorten(cause.Message)
	return &located
}

// shorten keeps a huge value from making a huge message.
func shorten(message string) string {
	const longest = 300
	if len(message) <= longest {
		return message
	}
	return string(bytes.ToValidUTF8([]byte(message[:longest]), nil)) + "..."
}
