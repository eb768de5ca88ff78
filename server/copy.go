package server

import (
	"bytes"
	"context"
	"io"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// copying is the state of a connection's COPY. Every COPY runs in a
// transaction, so that nothing is committed before the client has sent CopyDone.
type copying struct {
	conn *conn
	// ctx is that of the running statement.
	ctx                context.Context
	receiving, sending bool
	unread             []byte
	// ended is why no more data will be read: io.EOF after CopyDone.
	ended error
}

// copyIn and copyOut are what the engine knows as STDIN and STDOUT.
type (
	copyIn  struct{ *copying }
	copyOut struct{ *copying }
)

func copyFormats(columns int, binary bool) (overall byte, each []uint16) {
	if binary {
		overall = pgproto3.BinaryFormat
	}
	return overall, slices.Repeat([]uint16{uint16(overall)}, columns)
}

func (in copyIn) BeginCopy(columns int, binary bool) error {
	c := in.conn
	c.lookout.stop()
	in.receiving, c.socket.limit = true, c.server.config.IdleWriterTimeout
	overall, each := copyFormats(columns, binary)
	c.send(&pgproto3.CopyInResponse{OverallFormat: overall, ColumnFormatCodes: each})
	return c.flush()
}

func (in copyIn) Read(p []byte) (int, error) {
	for len(in.unread) == 0 && in.ended == nil {
		in.unread, in.ended = in.next()
	}
	n := copy(p, in.unread)
	if in.unread = in.unread[n:]; n > 0 {
		return n, nil
	}
	return 0, in.ended
}

func (in copyIn) next() ([]byte, error) {
	c := in.conn
	switch kind, body, err := c.receive(c.server.config.MaxMessageBytes); {
	case err != nil:
		return nil, err
	case in.ctx.Err() != nil:
		return nil, context.Cause(in.ctx)
	case kind == 'd':
		return body, nil
	case kind == 'H', kind == 'S': // A client sends these before it knows that the statement is a COPY.
		return nil, nil
	case kind == 'c':
		return nil, io.EOF
	case kind == 'f':
		return nil, sqlerr.New(sqlerr.QueryCanceled, "COPY from stdin failed: %s", bytes.TrimSuffix(body, []byte{0}))
	default:
		return nil, c.fail(violation("unexpected message type 0x%02X during COPY from stdin", kind))
	}
}

func (out copyOut) BeginCopy(columns int, binary bool) error {
	out.sending = true
	overall, each := copyFormats(columns, binary)
	out.conn.send(&pgproto3.CopyOutResponse{OverallFormat: overall, ColumnFormatCodes: each})
	return nil
}

func (out copyOut) Write(p []byte) (int, error) {
	if len(p) > 0 {
		out.conn.send(&pgproto3.CopyData{Data: p})
	}
	if err := out.conn.flushIfFull(); err != nil {
		return 0, err
	}
	return len(p), nil
}

// finish follows any statement, and returns its error or the better one of its COPY.
func (s *copying) finish(err error) error {
	switch {
	case s.sending && err == nil:
		s.conn.send(&pgproto3.CopyDone{})
	case s.receiving && err == nil: // Some formats mark their own end.
		_, err = io.Copy(io.Discard, copyIn{s})
	case s.receiving && sqlerr.CodeOf(s.ended) != "":
		err = s.ended
	}
	*s = copying{conn: s.conn}
	return err
}
