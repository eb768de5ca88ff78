// Package parquet lets COPY and read_parquet use Parquet files. It is apart from
// package engine so that only programs that import it link Parquet's dependencies.
package parquet

import (
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/files"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
)

// Format is the option of engine.Open under which SQL can read and write Parquet.
func Format() engine.Option {
	return tuning.Func(func(config *tuning.Config) error {
		config.Files.Parquet = codec{}
		return nil
	})
}

const (
	// A row group is held in memory until it has this many rows or bytes.
	groupRows  = 32 * vector.BatchSize
	groupBytes = 8 << 20
)

type codec struct{}

type source struct {
	reader *pqarrow.FileReader
	schema *arrow.Schema
}

func (codec) Open(stored *io.SectionReader) (files.ParquetFile, error) {
	properties := parquet.NewReaderProperties(files.BoundedAllocator{})
	properties.BufferedStreamEnabled = true
	opened, err := file.NewParquetReader(stored, file.WithReadProps(properties))
	if err != nil {
		return nil, err
	}
	reader, err := pqarrow.NewFileReader(opened, pqarrow.ArrowReadProperties{BatchSize: batchRows(opened)}, files.BoundedAllocator{})
	if err != nil {
		return nil, err
	}
	schema, err := reader.Schema()
	return source{reader, schema}, err
}

// batchRows returns how many rows make a batch of fair size in the row group with the widest ones.
func batchRows(opened *file.Reader) int64 {
	rows := int64(vector.BatchSize)
	for _, group := range opened.MetaData().RowGroups {
		if group.NumRows > 0 {
			rows = min(rows, vector.BatchBytes/max(group.TotalByteSize/group.NumRows, 1))
		}
	}
	return max(rows, 1)
}

func (s source) Schema() *arrow.Schema { return s.schema }

func (s source) Rows() int64 { return s.reader.ParquetReader().NumRows() }

func (s source) Read(ctx context.Context, fields []int) (array.RecordReader, error) {
	var leaves []int
	for _, field := range fields {
		leaves = appendLeaves(leaves, s.reader.Manifest.Fields[field])
	}
	return s.reader.GetRecordReader(ctx, leaves, nil)
}

// appendLeaves adds the stored columns that make up a field.
func appendLeaves(leaves []int, field pqarrow.SchemaField) []int {
	if len(field.Children) == 0 {
		return append(leaves, field.ColIndex)
	}
	for _, child := range field.Children {
		leaves = appendLeaves(leaves, child)
	}
	return leaves
}

var compressions = map[string]compress.Compression{
	"": compress.Codecs.Snappy, "snappy": compress.Codecs.Snappy, "none": compress.Codecs.Uncompressed,
	"gzip": compress.Codecs.Gzip, "zstd": compress.Codecs.Zstd,
}

func (codec) NewWriter(out io.Writer, schema *arrow.Schema, compression string) (files.RecordWriter, error) {
	properties := parquet.NewWriterProperties(parquet.WithCompression(compressions[compression]), parquet.WithMaxRowGroupLength(groupRows))
	w, err := pqarrow.NewFileWriter(schema, out, properties, pqarrow.NewArrowWriterProperties(pqarrow.WithStoreSchema()))
	return writer{w}, err
}

type writer struct{ *pqarrow.FileWriter }

func (w writer) Write(record arrow.RecordBatch) error {
	if w.RowGroupTotalBytesWritten() > groupBytes {
		w.NewBufferedRowGroup()
	}
	return w.WriteBuffered(record)
}
