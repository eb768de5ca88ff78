package files

import (
	"context"
	"errors"
	"io"
	"os"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Parquet is the code for that format, which has many dependencies.
type Parquet interface {
	Open(file *io.SectionReader) (ParquetFile, error)
	// NewWriter takes the value of the option COMPRESSION, which may be empty.
	NewWriter(out io.Writer, schema *arrow.Schema, compression string) (RecordWriter, error)
}

// ParquetFile is a file that is open for reading.
type ParquetFile interface {
	Schema() *arrow.Schema
	Rows() int64
	// Read returns the fields at those positions, which are in order and at least one.
	Read(ctx context.Context, fields []int) (array.RecordReader, error)
}

// RecordWriter writes Arrow's batches in some format.
type RecordWriter interface {
	Write(arrow.RecordBatch) error
	Close() error
}

// columnar is an open Arrow or Parquet file.
type columnar struct {
	*File
	in     *input
	schema *arrow.Schema
	// Exactly one of these is set.
	parquet ParquetFile
	stream  array.RecordReader
}

// guard turns the panics with which Arrow's code meets damaged data into errors.
func (f *File) guard(body func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = badFormat("it is damaged: %v", cause)
		}
		if _, classified := errors.AsType[*sqlerr.Error](err); err != nil && !classified {
			err = badFormat("it cannot be read as %s: %w", f.format, err)
		}
		err = f.fail(err)
	}()
	return body()
}

func (f *File) withColumnar(in *input, read func(*columnar) error) error {
	start, err := in.peek(len(arrowMagic))
	if err != nil {
		return f.fail(err)
	}
	file, size, hasFooter := in.plain, in.size, f.format == parquetFormat || string(start) == arrowMagic
	if hasFooter && file == nil {
		if file, err = os.CreateTemp("", "deltaloom-parquet-"); err != nil {
			return writeError(os.TempDir(), err)
		}
		defer func() { _, _ = file.Close(), os.Remove(file.Name()) }()
		if size, err = io.Copy(file, in); err != nil {
			return f.fail(readError(err))
		}
	}
	var stored *io.SectionReader
	if hasFooter {
		stored = io.NewSectionReader(file, 0, size)
		in.size = size
	}
	c := &columnar{File: f, in: in}
	err = f.guard(func() (err error) {
		if f.format == arrowFormat {
			if c.stream, err = openArrow(in, stored); err == nil {
				c.schema = c.stream.Schema()
			}
		} else if c.parquet, err = f.Parquet.Open(stored); err == nil {
			c.schema = c.parquet.Schema()
		}
		return err
	})
	if err != nil {
		return err
	}
	return read(c)
}

func (c *columnar) fieldNames() []string {
	names := make([]string, c.schema.NumFields())
	for i := range names {
		names[i] = c.schema.Field(i).Name
	}
	return names
}

func (f *File) readColumnar(in *input, target Target, emit func(Rows) error) error {
	return f.withColumnar(in, func(c *columnar) error {
		index, absent := target.index(), slices.Repeat([]bool{true}, len(target.Columns))
		var columnOf []int
		for _, name := range c.fieldNames() {
			column := index.find(name)
			switch columnOf = append(columnOf, column); {
			case column < 0 && !target.skips(name):
				return f.fail(target.unknownColumn(name))
			case column < 0:
			case !absent[column]:
				return f.fail(errRepeated(name))
			default:
				absent[column] = false
			}
		}
		if at := slices.Index(absent, true); at >= 0 && target.Listed {
			name := target.Columns[at].Name
			return f.fail(sqlerr.Suggest(sqlerr.New(sqlerr.UndefinedColumn, "it has no column %q", name), name, c.fieldNames()))
		}
		f.warnOfAbsent(target, absent)
		return c.read(target.Columns, columnOf, emit)
	})
}

func (f *File) describeColumnar(in *input) (s shape, err error) {
	err = f.withColumnar(in, func(c *columnar) error {
		for _, field := range c.schema.Fields() {
			found := finding{heading: field.Name}
			if field.Type.ID() != arrow.NULL {
				found.declared = new(typeOfField(field))
			}
			s.findings = append(s.findings, found)
		}
		s.rows = in.size / int64(8*max(len(s.findings), 1))
		if c.parquet != nil {
			s.rows = c.parquet.Rows()
		}
		return nil
	})
	return s, err
}

func (f *File) scanColumnar(in *input, headings []string, columns []Column, emit func(Rows) error) error {
	return f.withColumnar(in, func(c *columnar) error {
		if !slices.Equal(c.fieldNames(), headings) {
			return f.fail(errChanged)
		}
		return c.read(columns, firstColumns(len(columns)), emit)
	})
}

// read loads each field into the column that columnOf gives, unless that is negative.
func (c *columnar) read(columns []Column, columnOf []int, emit func(Rows) error) error {
	var wanted []int
	for field, column := range columnOf {
		if column >= 0 && !columns[column].unread {
			wanted = append(wanted, field)
		} else {
			columnOf[field] = skipped
		}
	}
	records, total := c.stream, c.in.size
	if c.parquet != nil {
		if wanted == nil {
			wanted = []int{0}
		}
		columnOf, total = vector.Pick(columnOf, wanted), c.parquet.Rows()
		if err := c.guard(func() (err error) { records, err = c.parquet.Read(c.Context, wanted); return err }); err != nil {
			return err
		}
	}
	defer records.Release()
	type converted struct {
		rows *batches
		err  error
	}
	convert := func(part recordPart) (out converted) {
		defer part.Release()
		out.err = c.guard(func() error {
			out.rows = c.convert(part.RecordBatch, int(part.rowsBefore)+1, columns, columnOf)
			return nil
		})
		return out
	}
	return inOrder(c.File, c.partsOf(records), convert, func(part recordPart, out converted) error {
		if out.err != nil {
			return out.err
		}
		return c.deliver(out.rows, part.done, total, emit)
	})
}

// recordPart is at most one batch of a file's rows. done is for Rows.Done.
type recordPart struct {
	arrow.RecordBatch
	rowsBefore, done int64
}

// partsOf returns a function that yields each part in turn, which the caller must release.
func (c *columnar) partsOf(records array.RecordReader) func() (recordPart, bool, error) {
	var record arrow.RecordBatch
	var from, rows int64
	return func() (part recordPart, ok bool, err error) {
		err = c.guard(func() error {
			for record == nil || from >= record.NumRows() {
				if !records.Next() {
					return records.Err()
				}
				record, from = records.RecordBatch(), 0
				if err := validate(record); err != nil {
					return err
				}
			}
			part = recordPart{record.NewSlice(from, min(from+vector.BatchSize, record.NumRows())), rows, c.in.stored.count}
			from, rows, ok = from+part.NumRows(), rows+part.NumRows(), true
			if c.parquet != nil {
				part.done = rows
			}
			return nil
		})
		return part, ok, err
	}
}
