package files

import (
	"encoding/binary"
	"errors"
	"io"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"
)

// The positions of fields in the table of Arrow's File.fbs, and the size of its struct Block.
const (
	footerVersion, footerSchema, footerDictionaries, footerBatches = 0, 1, 2, 3
	blockSize                                                      = 24
)

// footerMessages gives the messages of the file form as a stream would. The file should hold that very stream,
// but Polars and Arrow JS leave out or respell its schema, so only the footer can be relied on.
type footerMessages struct {
	file *io.SectionReader
	// schema is the first message, or nil once it has been given.
	schema []byte
	// offsets are those of the messages to come.
	offsets []int64
	// done is set to the position that has been reached.
	done *int64
}

func readArrowFooter(file *io.SectionReader, done *int64) (*footerMessages, error) {
	const lengthSize, endMagic = 4, "ARROW1"
	end := make([]byte, lengthSize+len(endMagic))
	size := file.Size() - int64(len(end))
	if _, err := file.ReadAt(end, max(size, 0)); err != nil || string(end[lengthSize:]) != endMagic {
		return nil, readError(io.ErrUnexpectedEOF)
	}
	length := int64(binary.LittleEndian.Uint32(end))
	data, err := (&messages{io.NewSectionReader(file, max(size-length, 0), size)}).read(length)
	if err != nil {
		return nil, err
	}
	footer := table{flatbuffers.Table{Bytes: data, Pos: flatbuffers.GetUOffsetT(data)}}
	m := &footerMessages{file: file, schema: schemaMessage(footer), done: done}
	for _, field := range []int{footerDictionaries, footerBatches} {
		blocks := flatbuffers.UOffsetT(footer.Offset(slot(field)))
		for i := 0; blocks != 0 && i < footer.VectorLen(blocks); i++ {
			m.offsets = append(m.offsets, footer.GetInt64(footer.Vector(blocks)+flatbuffers.UOffsetT(i*blockSize)))
		}
	}
	return m, nil
}

// schemaMessage wraps the footer's bytes in a message whose header points at the schema in them.
func schemaMessage(footer table) []byte {
	b := flatbuffers.NewBuilder(len(footer.Bytes))
	start := b.CreateByteVector(footer.Bytes) - flatbuffers.SizeUOffsetT
	schema := footer.Indirect(footer.Pos + flatbuffers.UOffsetT(footer.Offset(slot(footerSchema))))
	b.StartObject(messageMetadata + 1)
	b.PrependUOffsetTSlot(messageHeader, start-schema, 0) // A builder measures from the end.
	b.PrependInt16Slot(messageVersion, footer.GetInt16Slot(slot(footerVersion), 0), 0)
	b.PrependByteSlot(messageType, byte(ipc.MessageSchema), 0)
	b.Finish(b.EndObject())
	return b.FinishedBytes()
}

func (*footerMessages) Retain()  {}
func (*footerMessages) Release() {}

func (m *footerMessages) Message() (*ipc.Message, error) {
	if schema := m.schema; schema != nil {
		m.schema = nil
		return (&messages{m.file}).withBody(schema)
	}
	if len(m.offsets) == 0 {
		return nil, io.EOF
	}
	*m.done, m.offsets = m.offsets[0], m.offsets[1:]
	message, err := (&messages{io.NewSectionReader(m.file, *m.done, m.file.Size())}).Message()
	if errors.Is(err, io.EOF) {
		return nil, badFormat("its footer lists a batch that it does not have")
	}
	return message, err
}
