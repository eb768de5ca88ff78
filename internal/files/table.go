package files

import (
	"bytes"
	"os"
	"slices"
	"sync"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

var functionFormats = map[string]string{"read_csv": csvFormat, "read_json": jsonFormat, "read_arrow": arrowFormat, "read_parquet": parquetFormat}

var (
	errNoColumns = badFormat("it is empty, so its columns are not known")
	errChanged   = badFormat("it changed while it was being read")
)

// Table is a file, or several, read as a table with the files' own columns.
type Table struct {
	*File
	Columns []Column
	// Rows estimates their number.
	Rows int64

	parts []tablePart
	// stored counts the columns that are in the files. Those of partition keys follow, and then the file's name.
	stored int
	// content is that of File.in, which can be read only once.
	content []byte
	// typeOf, if set, can override what is inferred for a column.
	typeOf func(column string) (vector.Type, bool)
	// writeRejects goes through the files once, however often and however far a query scans them.
	writeRejects func() error
}

type tablePart struct {
	part
	// headings are the names of its fields as the file has them, and columnOf their columns, or skipped.
	headings []string
	columnOf []int
}

// Describe works out the columns of a call of read_csv or its kin. It reads all of
// a text file, since a type that was guessed from a part may not suit the rest.
func Describe(env Env, call *sqlparse.FileCall) (*Table, error) {
	t := &Table{File: &File{Env: env, path: call.Path}}
	if err := t.configure(function, functionFormats[call.Function], call.Options); err != nil {
		return nil, err
	}
	if info, err := os.Stat(t.path); err == nil && !info.Mode().IsRegular() && !info.IsDir() {
		return nil, t.fail(sqlerr.WithHint(sqlerr.New(sqlerr.WrongObjectType, "%s needs a regular file, which it reads twice", call.Function),
			"COPY FROM reads pipes too"))
	}
	parts, err := t.File.parts()
	if err != nil {
		return nil, err
	}
	t.writeRejects = sync.OnceValue(func() error {
		return t.withRejects(parts, func() error { return t.scan(t.rejected, nil, func(*vector.Batch) error { return nil }) })
	})
	return t, t.describe(parts)
}

// fileOf returns a file of its own for each use of a part, as a query may scan a table twice at once.
func (t *Table) fileOf(p part) *File {
	f := &File{Env: t.Env, options: t.options, path: p.path, nullWord: t.nullWord, warned: t.warned}
	if t.in != nil {
		f.in = bytes.NewReader(t.content)
	}
	return f
}

// Scan passes on the columns at those positions.
func (t *Table) Scan(positions []int, emit func(*vector.Batch) error) error {
	if t.rejectsPath == "" {
		return t.scan(nil, positions, emit)
	}
	if err := t.writeRejects(); err != nil {
		return err
	}
	return t.scan(new(rejects), positions, emit)
}

func (t *Table) scan(rejected *rejects, positions []int, emit func(*vector.Batch) error) error {
	for _, p := range t.parts {
		f := t.fileOf(p.part)
		f.rejected = rejected
		constants, err := t.constantsOf(f, p)
		if err != nil {
			return err
		}
		err = f.scanFile(p.headings, t.columnsOf(p, positions), func(rows Rows) error {
			out := &vector.Batch{Cols: make([]*vector.Vector, len(positions)), Len: rows.Len}
			for i, position := range positions {
				if field := slices.Index(p.columnOf, position); field >= 0 {
					out.Cols[i] = rows.Cols[field]
				} else {
					out.Cols[i] = repeat(constants[position], rows.Len)
				}
			}
			return emit(out)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// columnsOf returns a column for each field of a part.
func (t *Table) columnsOf(p tablePart, positions []int) []Column {
	columns := make([]Column, len(p.columnOf))
	for field, at := range p.columnOf {
		if at >= 0 {
			columns[field] = t.Columns[at]
		}
		// Which rows are set aside must not depend on the columns that a query uses.
		columns[field].unread = at < 0 || t.rejectsPath == "" && !slices.Contains(positions, at)
		if t.format != csvFormat {
			columns[field].Name = p.headings[field]
		}
	}
	return columns
}

// constantsOf returns the value of each column that a part has no field for.
func (t *Table) constantsOf(f *File, p tablePart) (_ []*vector.Vector, err error) {
	values := slices.Concat(slices.Repeat([]partitionKey{{isNull: true}}, t.stored), p.partition, []partitionKey{{value: p.path}})
	constants := make([]*vector.Vector, len(t.Columns))
	for i, column := range t.Columns {
		if constants[i], err = f.constant(values[i], column); err != nil {
			return nil, err
		}
	}
	return constants, nil
}

func (f *File) scanFile(headings []string, columns []Column, emit func(Rows) error) error {
	return f.withInput(func(in *input) error {
		switch f.format {
		case csvFormat:
			return f.scanDelimited(in, headings, columns, emit)
		case jsonFormat:
			return f.scanJSON(in, columns, emit)
		}
		return f.scanColumnar(in, headings, columns, emit)
	})
}
