package server

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"net"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

const (
	// A message starts with its type, and a length that counts itself.
	lengthSize = 4
	headerSize = 1 + lengthSize

	readBufferSize = 16 << 10
	// flushSize is how much output collects before it is sent unasked.
	flushSize = 64 << 10
	// A buffer that has grown beyond keptBufferSize is dropped after use.
	keptBufferSize = 4 * flushSize
)

// transport frames messages, which pgproto3 encodes and decodes. Its Backend is
// not used because that cannot look ahead, and allocates whatever length a client claims.
type transport struct {
	socket patientConn
	in     *bufio.Reader
	body   bytes.Buffer
	out    []byte
	// err is the first failure, after which the connection is of no use.
	err error
	// torn is set if a message may have been sent in part.
	torn bool
}

func (t *transport) use(socket net.Conn) {
	t.socket.Conn = socket
	t.in = bufio.NewReaderSize(&t.socket, readBufferSize)
}

// fail ends the connection for a reason, unless it has ended for another, and returns the reason that stands.
func (t *transport) fail(err error) error {
	if _, explained := errors.AsType[*sqlerr.Error](err); err != nil && !explained {
		err = errGone
	}
	if t.err == nil {
		t.err = err
	}
	return t.err
}

// receive returns the next message's type, and its body, which lasts until the next call.
func (t *transport) receive(limit int) (kind byte, body []byte, err error) {
	if t.err != nil {
		return 0, nil, t.err
	}
	if kind, err = t.in.ReadByte(); err != nil {
		return 0, nil, t.fail(err)
	}
	body, err = t.receiveBody(limit)
	return kind, body, err
}

func (t *transport) receiveBody(limit int) ([]byte, error) {
	header, err := t.in.Peek(lengthSize)
	if err != nil {
		return nil, t.fail(err)
	}
	length := int(int32(binary.BigEndian.Uint32(header)))
	switch {
	case length < lengthSize:
		return nil, t.fail(violation("invalid message length %d", length))
	case length-lengthSize > limit:
		return nil, t.fail(sqlerr.New(sqlerr.LimitExceeded, "a message of %d bytes is over the limit of %d", length-lengthSize, limit))
	}
	if t.body.Reset(); t.body.Cap() > keptBufferSize {
		t.body = bytes.Buffer{}
	}
	if length > t.in.Buffered() {
		_, err = io.CopyN(&t.body, t.in, int64(length))
	} else if header, err = t.in.Peek(length); err == nil {
		t.body.Write(header)
		_, err = t.in.Discard(length)
	}
	if err != nil {
		return nil, t.fail(err)
	}
	return t.body.Bytes()[lengthSize:], nil
}

// syncIsNext reports whether a Sync has already come in.
func (t *transport) syncIsNext() bool {
	next, _ := t.in.Peek(min(t.in.Buffered(), headerSize)) // what is buffered cannot fail
	return string(next) == "S\x00\x00\x00\x04"
}

func (t *transport) send(message pgproto3.BackendMessage) {
	if out, err := message.Encode(t.out); err != nil {
		_ = t.fail(sqlerr.New(sqlerr.LimitExceeded, "cannot send a message: %w", err)) // the next flush returns it
	} else {
		t.out = out
	}
}

func (t *transport) flushIfFull() error {
	if len(t.out) < flushSize {
		return t.err
	}
	return t.flush()
}

func (t *transport) flush() error {
	if t.err != nil || len(t.out) == 0 {
		return t.err
	}
	_, err := t.socket.Write(t.out)
	if t.out, t.torn = t.out[:0], err != nil; cap(t.out) > keptBufferSize {
		t.out = nil
	}
	return t.fail(err)
}
