// Package parquet lets COPY and read_parquet use Parquet files. It is apart from
// package engine so that only programs that import it link Parquet's dependencies.
package parquet

import (
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/compress"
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
