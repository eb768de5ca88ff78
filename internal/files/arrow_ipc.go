package files

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	flatbuffers "github.com/google/flatbuffers/go"
)

// arrowMagic begins the file form of Arrow IPC.
const arrowMagic = "ARROW1\x00\x00"

// Arrow's reader allocates whatever a length in the file says, and running out of
// memory cannot be recovered from. So messages are framed and checked here.

// openArrow reads the file form if it is given a file, and otherwise the stream form.
func openArrow(in *input, file *io.SectionReader) (array.RecordReader, error) {
	if file != nil {
		footer, err := readArrowFooter(file, &in.stored.count)
		if err != nil {
			return nil, err
		}
		return ipc.NewReaderFromMessageReader(footer, ipc.WithAllocator(BoundedAllocator{}))
	}
	const continuation = "\xff\xff\xff\xff"
	if start, err := in.peek(len(continuation)); err != nil {
		return nil, err
	} else if string(start) != continuation {
		return nil, badFormat("it is not in Arrow's IPC format")
	}
	return ipc.NewReaderFromMessageReader(&messages{in: in}, ipc.WithAllocator(BoundedAllocator{}))
}

// validate checks every buffer of a batch.
func validate(record arrow.RecordBatch) error {
	for i, column := range record.Columns() {
		if err := array.ValidateFull(array.MakeFromData(withNullBuffers(column.Data()))); err != nil {
			return fmt.Errorf("column %q: %w", record.ColumnName(i), err)
		}
	}
	return nil
}

// withNullBuffers gives arrays of the type null the empty buffer that Arrow's reader leaves out and its validator asks for.
func withNullBuffers(data arrow.ArrayData) arrow.ArrayData {
	switch {
	case data.DataType().ID() == arrow.NULL:
		return array.NewNull(data.Len()).Data()
	case data.DataType().ID() == arrow.DICTIONARY:
		entries := withNullBuffers(data.Dictionary()).(*array.Data)
		return array.NewDataWithDictionary(data.DataType(), data.Len(), data.Buffers(), data.NullN(), data.Offset(), entries)
	case len(data.Children()) == 0:
		return data
	}
	children := make([]arrow.ArrayData, len(data.Children()))
	for i, child := range data.Children() {
		children[i] = withNullBuffers(child)
	}
	return array.NewData(data.DataType(), data.Len(), data.Buffers(), children, data.NullN(), data.Offset())
}

// BoundedAllocator panics at a size that only a damaged file asks for.
type BoundedAllocator struct{}

const largestBuffer = 2 << 30

// Allocate returns zeroed memory.
func (BoundedAllocator) Allocate(size int) []byte {
	if int64(size) > largestBuffer {
		panic(badFormat("a buffer claims to be %d bytes long", size))
	}
	return memory.NewGoAllocator().Allocate(size)
}

// Reallocate keeps the content of old.
func (a BoundedAllocator) Reallocate(size int, old []byte) []byte {
	if size <= cap(old) {
		return old[:size]
	}
	return append(a.Allocate(size)[:0], old...)[:size]
}

// Free leaves the memory to the collector.
func (BoundedAllocator) Free([]byte) {}

type messages struct{ in io.Reader }

func (*messages) Retain()  {}
func (*messages) Release() {}

// The positions of fields in the tables of Arrow's Message.fbs and Schema.fbs.
const (
	messageVersion, messageType, messageHeader = 0, 1, 2
	messageBodyLength, messageMetadata         = 3, 4
	schemaFields, schemaMetadata               = 1, 2
	fieldChildren, fieldMetadata               = 5, 6
)

// Message returns io.EOF only at the marker that ends a stream, so a file that was cut between batches is noticed.
func (m *messages) Message() (*ipc.Message, error) {
	const continuation = 1<<32 - 1
	size := uint32(continuation)
	for size == continuation {
		word, err := m.read(4)
		if err != nil {
			return nil, err
		}
		size = binary.LittleEndian.Uint32(word)
	}
	if size == 0 {
		return nil, io.EOF
	}
	meta, err := m.read(int64(size))
	if err != nil {
		return nil, err
	}
	return m.withBody(meta)
}

// withBody checks a message's description, and reads the body that follows it.
func (m *messages) withBody(meta []byte) (*ipc.Message, error) {
	message := table{flatbuffers.Table{Bytes: meta, Pos: flatbuffers.GetUOffsetT(meta)}}
	budget := len(meta)
	message.tables(messageMetadata, &budget)
	if ipc.MessageType(message.GetByteSlot(slot(messageType), 0)) == ipc.MessageSchema {
		var schema table
		message.Union(&schema.Table, flatbuffers.UOffsetT(message.Offset(slot(messageHeader))))
		schema.tables(schemaMetadata, &budget)
		for fields := schema.tables(schemaFields, &budget); len(fields) > 0; fields = fields[1:] {
			fields[0].tables(fieldMetadata, &budget)
			fields = append(fields, fields[0].tables(fieldChildren, &budget)...)
		}
	}
	body, err := m.read(message.GetInt64Slot(slot(messageBodyLength), 0))
	if err != nil {
		return nil, err
	}
	return ipc.NewMessage(memory.NewBufferBytes(meta), memory.NewBufferBytes(body)), nil
}

// read takes memory only as bytes arrive.
func (m *messages) read(size int64) ([]byte, error) {
	var data bytes.Buffer
	data.Grow(int(min(max(size, 0), 16<<20)) + bytes.MinRead)
	if _, err := io.CopyN(&data, m.in, size); errors.Is(err, io.EOF) || size < 0 {
		return nil, readError(io.ErrUnexpectedEOF)
	} else if err != nil {
		return nil, readError(err)
	}
	return data.Bytes(), nil
}

// table is a flatbuffers table. Reading outside its bytes panics.
type table struct{ flatbuffers.Table }

func slot(field int) flatbuffers.VOffsetT { return flatbuffers.VOffsetT(4 + 2*field) }

// tables returns a field that is a vector of tables. All such vectors together cannot be longer than the message.
func (t table) tables(field int, budget *int) []table {
	offset := flatbuffers.UOffsetT(t.Offset(slot(field)))
	if offset == 0 {
		return nil
	}
	length := t.VectorLen(offset)
	if *budget -= flatbuffers.SizeUOffsetT * length; *budget < 0 {
		panic(badFormat("a list in its schema claims to have %d entries", length))
	}
	elements := make([]table, length)
	for i := range elements {
		elements[i].Bytes, elements[i].Pos = t.Bytes, t.Indirect(t.Vector(offset)+flatbuffers.UOffsetT(i*flatbuffers.SizeUOffsetT))
	}
	return elements
}
