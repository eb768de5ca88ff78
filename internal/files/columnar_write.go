package files

import (
	"io"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/deltaloom/deltaloom/internal/convert/arrowconv"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

type columnarWriter struct {
	out    RecordWriter
	schema *arrow.Schema
	// asText marks the columns that are written as their text.
	asText []bool
}

func (f *File) newColumnarWriter(out io.Writer, names []string, types []vector.Type) (_ batchWriter, err error) {
	if err := requireDistinct(names); err != nil {
		return nil, err
	}
	w, stored := &columnarWriter{asText: make([]bool, len(types))}, slices.Clone(types)
	for i, t := range types {
		if f.format == parquetFormat && (sqltype.Of(t.Kind).Arrow.TextInParquet || sqltype.Of(t.Elem).Arrow.TextInParquet) {
			w.asText[i], stored[i] = true, vector.Text.Type()
		}
	}
	fields := arrowconv.Schema(names, stored).Fields()
	for i, t := range types {
		if read := typeOf(fields[i].Type); (read.Kind != t.Kind || read.Elem != t.Elem) && !t.Kind.IsString() {
			fields[i].Metadata = TypeNote(t)
		}
	}
	w.schema = arrow.NewSchema(fields, nil)
	switch {
	case f.format == parquetFormat:
		w.out, err = f.Parquet.NewWriter(struct{ io.Writer }{out}, w.schema, f.compression) // It would close a Closer.
	case f.out != nil || strings.HasSuffix(strings.TrimSuffix(f.path, ".gz"), ".arrows"):
		w.out = ipc.NewWriter(out, ipc.WithSchema(w.schema))
	default:
		w.out, err = ipc.NewFileWriter(out, ipc.WithSchema(w.schema))
	}
	return w, writeError(f.path, err)
}

func (w *columnarWriter) write(b *vector.Batch) error {
	b = b.WithCols(slices.Clone(b.Cols))
	for i, col := range b.Cols {
		if !w.asText[i] {
			continue
		}
		b.Cols[i] = &vector.Vector{Type: vector.Text.Type(), Words: make([]int64, b.Len), Nulls: col.Nulls}
		for row := range b.Len {
			b.Cols[i].SetBytes(row, sqltype.AppendText(nil, col, row, nil))
		}
	}
	record, err := arrowconv.Export(w.schema, b)
	if err != nil {
		return err
	}
	defer record.Release()
	return w.out.Write(record)
}

func (w *columnarWriter) close() error { return w.out.Close() }
