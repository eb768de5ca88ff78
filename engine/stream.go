package engine

import (
	"context"
	"errors"
	"io"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/deltaloom/deltaloom/engine/internal/result"
	"github.com/deltaloom/deltaloom/engine/internal/statement"
)

// AppendStream is Append for every batch of a stream, in one statement: if the
// stream or a row fails, nothing is inserted. Other writers wait until the stream
// ends. The caller still has to release it.
func (db *DB) AppendStream(ctx context.Context, table string, stream array.RecordReader) (Result, error) {
	return appendStream(ctx, db, table, stream)
}

// AppendStream is DB.AppendStream within the session.
func (s *Session) AppendStream(ctx context.Context, table string, stream array.RecordReader) (Result, error) {
	return appendStream(ctx, s, table, stream)
}

// AppendStream is DB.AppendStream within the transaction.
func (tx *Tx) AppendStream(ctx context.Context, table string, stream array.RecordReader) (Result, error) {
	return appendStream(ctx, tx, table, stream)
}

func appendStream(ctx context.Context, in Runner, table string, stream array.RecordReader) (Result, error) {
	return resultOf(in.do(ctx, call(func(s *statement.Conn, out *result.Output) error {
		if stream == nil {
			return errNil("the stream")
		}
		return s.AppendStream(ctx, table, stream, out)
	})))
}

// Stream returns the rows that have not been read as an Arrow stream. Releasing it closes them.
func (r *Rows) Stream() array.RecordReader {
	if r == nil {
		r = &Rows{err: r.Err()}
	}
	stream := &rowStream{rows: r}
	stream.Retain()
	return stream
}

type rowStream struct {
	rows       *Rows
	current    arrow.RecordBatch
	err        error
	references atomic.Int64
}

func (s *rowStream) Retain() { s.references.Add(1) }

func (s *rowStream) Release() {
	if s.references.Add(-1) == 0 {
		s.releaseCurrent()
		s.rows.discard()
	}
}

func (s *rowStream) releaseCurrent() {
	if s.current != nil {
		s.current.Release()
		s.current = nil
	}
}

func (s *rowStream) Next() bool {
	if s.releaseCurrent(); s.err == nil {
		s.current, s.err = s.rows.NextBatch()
	}
	return s.err == nil
}

func (s *rowStream) Err() error {
	if errors.Is(s.err, io.EOF) {
		return nil
	}
	return s.err
}

func (s *rowStream) Schema() *arrow.Schema          { return s.rows.arrowSchema() }
func (s *rowStream) RecordBatch() arrow.RecordBatch { return s.current }
func (s *rowStream) Record() arrow.RecordBatch      { return s.current }
