// Package seed reads a CSV file into typed columns, which it names after the header.
package seed

import (
	"errors"
	"io"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/arrowconv"
	"github.com/deltaloom/deltaloom/internal/csvload"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/models/internal/build"
	"github.com/deltaloom/deltaloom/models/internal/conf"
	"github.com/deltaloom/deltaloom/models/internal/sqltext"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// Format says how to read a file.
type Format struct {
	// Options are those of COPY.
	Options []sqlparse.Option
	// Types maps columns to SQL types. The others' are inferred.
	Types []conf.Entry
	// KeepCase keeps names such as OrderID from being folded to lower case.
	KeepCase bool
}

// Table is a file's contents.
type Table struct {
	Columns  build.Columns
	Warnings []string
	batch    *vector.Batch
}

// Record returns the rows, which the caller must release.
func (t *Table) Record() (arrow.RecordBatch, error) {
	var types []vector.Type
	for _, column := range t.batch.Cols {
		types = append(types, column.Type)
	}
	return arrowconv.Export(arrowconv.Schema(t.Columns.Names(), types), t.batch)
}

// file is a CSV file as text.
type file struct {
	path    string
	format  Format
	records *csvload.Records
	names   []string
	// cells holds the values by column, and lines the line of each row.
	cells [][]string
	lines []int
}

// Read reads the file at path.
func Read(fsys fs.FS, path string, format Format) (*Table, error) {
	source, err := fsys.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = source.Close() }() // It was only read.
	f := &file{path: path, format: format}
	if f.records, err = csvload.NewRecords(source, append([]sqlparse.Option{{Name: "format", Value: "csv"}}, format.Options...)); err != nil {
		return nil, f.at(0).Wrap(err)
	}
	if err := f.read(); err != nil {
		return nil, err
	}
	declared, err := f.declaredTypes()
	if err != nil {
		return nil, err
	}
	table := &Table{batch: &vector.Batch{Len: len(f.lines)}}
	for i, name := range f.names {
		column, err := f.column(i, declared, table)
		if err != nil {
			return nil, err
		}
		table.batch.Cols = append(table.batch.Cols, column)
		table.Columns = append(table.Columns, engine.Column{Name: name, Type: column.Type.String()})
	}
	return table, nil
}

func (f *file) at(line int) sqltext.Place { return sqltext.Place{File: f.path, Line: line} }

func (f *file) read() error {
	for {
		fields, line, err := f.records.Next()
		switch at := f.at(line); {
		case errors.Is(err, io.EOF) && f.names == nil:
			return f.at(0).Errorf("the file has no header")
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return at.Wrap(err)
		case slices.ContainsFunc(fields, func(text string) bool { return !utf8.ValidString(text) || strings.Contains(text, "\x00") }):
			return at.Errorf("the text is not UTF-8; save the file in that encoding, or set the seed's encoding")
		case len(fields) > 1 && strings.TrimSpace(strings.Join(fields, "")) == "":
			// Spreadsheets save an empty row as delimiters alone.
		case f.names == nil:
			if err := f.readHeader(fields, at); err != nil {
				return err
			}
		case len(fields) != len(f.names):
			return at.Errorf("the line has %d fields and the header %d; the header must come first, and a value with the delimiter needs quotes", len(fields), len(f.names))
		case slices.EqualFunc(fields, f.names, func(a, b string) bool { return strings.EqualFold(strings.TrimSpace(a), b) }) && len(fields) > 1:
			return at.Errorf("the line repeats the header")
		default:
			f.lines = append(f.lines, line)
			for i, text := range fields {
				f.cells[i] = append(f.cells[i], text)
			}
		}
	}
}

var plainName = regexp.MustCompile(`^\w+$`)

func (f *file) readHeader(fields []string, at sqltext.Place) error {
	if other := strings.IndexAny(fields[0], ";\t|,"); len(fields) == 1 && other >= 0 {
		return at.Errorf("the header is one field with %q in it; if that separates the columns, set the seed's delimiter to it", fields[0][other])
	}
	for i, name := range fields {
		if name = strings.TrimSpace(name); plainName.MatchString(name) && !f.format.KeepCase {
			name = build.Fold(name)
		}
		switch {
		case name == "":
			return at.Errorf("column %d has no name; the header must come first, and must not end with a delimiter", i+1)
		case slices.Contains(f.names, name):
			return at.Errorf("the header names %q twice", name)
		}
		f.names = append(f.names, name)
	}
	f.cells = make([][]string, len(fields))
	return nil
}

// convert returns a column's values as a type, or the first row that is not of it.
func (f *file) convert(column int, to vector.Type) (*vector.Vector, int, *sqlerr.Error) {
	values := vector.WithCapacity(to, len(f.lines))
	for row, text := range f.cells[column] {
		if isNull(text) {
			values.AppendNull()
		} else if err := f.records.Append(values, text); err != nil {
			return nil, row, err
		}
	}
	return values, 0, nil
}

// isNull follows dbt.
func isNull(text string) bool {
	text = strings.TrimSpace(text)
	return text == "" || strings.EqualFold(text, "null")
}
