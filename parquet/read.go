package parquet

import (
	"context"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
	"github.com/apache/arrow-go/v18/parquet/schema"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/files"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

type source struct {
	reader *pqarrow.FileReader
	schema *arrow.Schema
	leaves leaves
}

func (codec) Open(stored *io.SectionReader) (files.ParquetFile, error) {
	meta, int96, err := readFooter(stored)
	if err != nil {
		return nil, err
	}
	// The Arrow schema that a writer left tells durations from integers, and has our notes on types.
	// The reader is not shown it, as it would ask for types that it cannot build.
	described, err := pqarrow.NewSchemaManifest(meta.Schema, meta.KeyValueMetadata(), nil)
	if err != nil {
		return nil, explainVariant(meta, err)
	}
	meta.FileMetaData.KeyValueMetadata = nil

	properties := parquet.NewReaderProperties(files.BoundedAllocator{})
	properties.BufferedStreamEnabled = true
	opened, err := file.NewParquetReader(stored, file.WithReadProps(properties), file.WithMetadata(meta))
	if err != nil {
		return nil, err
	}
	s := source{leaves: leavesOf(meta.Schema, described, int96)}
	s.reader, err = pqarrow.NewFileReader(opened, pqarrow.ArrowReadProperties{BatchSize: batchRows(opened)}, files.BoundedAllocator{})
	if err != nil {
		return nil, err
	}
	fields := make([]arrow.Field, len(described.Fields))
	for i, field := range s.reader.Manifest.Fields {
		fields[i] = s.leaves.converted(field)
		fields[i].Metadata = described.Fields[i].Field.Metadata
		if meta.Schema.Root().Field(i).LogicalType().Equals(schema.JSONLogicalType{}) && field.IsLeaf() {
			fields[i].Metadata = files.TypeNote(vector.JSONB.Type())
		}
	}
	s.schema = arrow.NewSchema(fields, nil)
	return s, nil
}

// explainVariant names the cause if Arrow cannot make out a file that has a VARIANT.
func explainVariant(meta *metadata.FileMetaData, err error) error {
	for _, e := range meta.FileMetaData.Schema {
		if e.IsSetLogicalType() && e.LogicalType.IsSetVARIANT() {
			return sqlerr.WithHint(sqlerr.Unsupported("the layout of VARIANT column %q", e.Name), "write it as JSON")
		}
	}
	return err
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
	var stored []int
	for _, field := range fields {
		stored = appendLeaves(stored, s.reader.Manifest.Fields[field])
	}
	reader, err := s.reader.GetRecordReader(ctx, stored, nil)
	return records{reader, s, fields}, err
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

// records gives batches the types of the source's schema.
type records struct {
	array.RecordReader
	source source
	fields []int
}

func (r records) Schema() *arrow.Schema {
	return arrow.NewSchema(vector.Pick(r.source.schema.Fields(), r.fields), nil)
}

func (r records) RecordBatch() arrow.RecordBatch {
	stored := r.RecordReader.RecordBatch()
	columns := make([]arrow.Array, len(r.fields))
	for i, field := range r.fields {
		data := r.source.leaves.convert(stored.Column(i).Data(), r.source.reader.Manifest.Fields[field], r.source.schema.Field(field).Type)
		columns[i] = array.MakeFromData(data)
	}
	return array.NewRecordBatch(r.Schema(), columns, stored.NumRows())
}
