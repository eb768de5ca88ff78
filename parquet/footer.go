package parquet

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/schema"
	"github.com/apache/thrift/lib/go/thrift"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Arrow's reader refuses or misreads some of what other writers put in a footer. So the footer is decoded here, and
// restated in terms that the reader gets right. Its Thrift types are internal to Arrow: they can be used, but not named.

var errEncrypted = sqlerr.Unsupported("encrypted Parquet")

// readFooter returns the restated footer, and the stored columns that hold INT96.
func readFooter(stored *io.SectionReader) (_ *metadata.FileMetaData, int96 map[int]bool, _ error) {
	encoded, err := footerBytes(stored)
	if err != nil {
		return nil, nil, err
	}
	var footer metadata.FileMetaData
	allocate(&footer.FileMetaData)
	buffer := &thrift.TMemoryBuffer{Buffer: bytes.NewBuffer(encoded)}
	protocol := thrift.NewTCompactProtocolConf(buffer, &thrift.TConfiguration{})
	if err := footer.Read(context.Background(), protocol); err != nil {
		return nil, nil, err
	}
	restateGroups(&footer)
	int96 = restateLeaves(&footer)
	buffer.Buffer = new(bytes.Buffer)
	if err := footer.Write(context.Background(), protocol); err != nil {
		return nil, nil, err
	}
	meta, err := metadata.NewFileMetaData(buffer.Bytes(), nil)
	if err != nil {
		return nil, nil, err
	}
	meta.SetSourceFileSize(stored.Size())
	return meta, int96, nil
}

func allocate[T any](pointer **T) { *pointer = new(T) }

// assign sets an enum of Thrift's to the public one that has the same numbers.
func assign[T ~int64, From ~int64](field *T, value From) { *field = T(value) }

// footerBytes reads what comes before the last eight bytes, which are its length and a signature.
func footerBytes(stored *io.SectionReader) ([]byte, error) {
	var end [8]byte
	size := stored.Size() - int64(len(end))
	if _, err := stored.ReadAt(end[:], max(size, 0)); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(end[:]))
	switch signature := string(end[4:]); {
	case signature == "PARE":
		return nil, errEncrypted
	case signature != "PAR1" || length > size:
		return nil, errors.New("it does not end as such a file does, and may be cut short")
	}
	encoded := make([]byte, length)
	_, err := stored.ReadAt(encoded, size-length)
	return encoded, err
}

// restateGroups applies the format's rules for the lists and maps of older writers. Elements are in depth-first order.
func restateGroups(footer *metadata.FileMetaData) {
	elements := footer.FileMetaData.Schema
	is := func(at int, kind schema.ConvertedType) bool {
		e := elements[at]
		return e.IsSetConvertedType() && schema.ConvertedType(e.GetConvertedType()) == kind ||
			e.IsSetLogicalType() && (kind == schema.ConvertedTypes.List && e.LogicalType.IsSetLIST() ||
				kind == schema.ConvertedTypes.Map && e.LogicalType.IsSetMAP())
	}
	repetition := func(at int) parquet.Repetition { return parquet.Repetition(elements[at].GetRepetitionType()) }
	for at := 1; at+2 < len(elements); at++ {
		outer, entry, inner := at, at+1, at+2
		if elements[outer].GetNumChildren() != 1 || elements[entry].GetNumChildren() == 0 || repetition(entry) != parquet.Repetitions.Repeated {
			continue
		}
		switch {
		// A list whose repeated group is itself a list, which has no element between them.
		case is(outer, schema.ConvertedTypes.List) && is(entry, schema.ConvertedTypes.List) && repetition(inner) == parquet.Repetitions.Repeated:
			elements[entry].Name, elements[entry].ConvertedType, elements[entry].LogicalType = "list", nil, nil
		// A map whose keys may be NULL reads as the list of its entries, as any map does in the end.
		case is(outer, schema.ConvertedTypes.Map) && repetition(inner) == parquet.Repetitions.Optional:
			allocate(&elements[outer].ConvertedType)
			assign(elements[outer].ConvertedType, schema.ConvertedTypes.List)
			elements[outer].LogicalType = nil
		}
	}
}

// restateLeaves returns the stored columns that hold INT96, which it makes plain bytes. The reader
// would give nanoseconds, which end in 2262, and both are encoded alike.
func restateLeaves(footer *metadata.FileMetaData) map[int]bool {
	int96, column := map[int]bool{}, 0
	for at, e := range footer.FileMetaData.Schema {
		// A type from a later version of the format decodes as none, and its values are read as they are stored.
		if e.IsSetLogicalType() && e.LogicalType.CountSetFieldsLogicalType() == 0 {
			e.LogicalType = nil
		}
		if at == 0 || e.GetNumChildren() > 0 || !e.IsSetType() {
			continue
		}
		if parquet.Type(e.GetType()) == parquet.Types.Int96 {
			assign(e.Type, parquet.Types.FixedLenByteArray)
			int96[column], e.TypeLength = true, new(int32(wideSize))
		}
		column++
	}
	for _, group := range footer.RowGroups {
		for column, chunk := range group.Columns {
			if chunk.MetaData == nil {
				continue
			}
			if int96[column] {
				assign(&chunk.MetaData.Type, parquet.Types.FixedLenByteArray)
			}
			assign(&chunk.MetaData.Codec, standIn(int64(chunk.MetaData.Codec)))
		}
	}
	return int96
}
