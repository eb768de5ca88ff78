package session

import (
	"context"
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/system"
	"github.com/deltaloom/deltaloom/internal/vector"
)

// Output is the outcome of a statement. It does not depend on the session's later doings.
type Output struct {
	Command string
	// Affected counts the rows that were written, or that a query has produced so far.
	Affected int64
	// Version is 0 inside a transaction block.
	Version uint64
	Names   []string
	Types   []vector.Type
	Zone    *time.Location
	// Warnings say what the statement asked for and did not get. Callers must not change the list.
	Warnings []string

	batches []*vector.Batch
	// inline spares the commonest result an allocation.
	inline [1]*vector.Batch
	// bufferedBytes is the size of the batches that were computed at once.
	bufferedBytes int
	stream        *stream
}

func (o *Output) buffer(b *vector.Batch) error {
	if b.Len == 0 {
		return nil
	}
	// One wide row alone is no reason to start again.
	isFull := o.bufferedBytes > largestBufferBytes
	o.add(b)
	if isFull || o.Affected > largestBuffer {
		return errBufferFull
	}
	return nil
}

func (o *Output) add(b *vector.Batch) {
	o.batches = append(o.batches, b)
	o.Affected += int64(b.Len)
	o.bufferedBytes += b.ValueBytes()
}

// readAhead takes the first batch from the stream, or as many as fill the buffer.
func (o *Output) readAhead(fill bool) error {
	for {
		b, err := o.stream.next()
		if b == nil {
			o.stream.stop()
			o.stream = nil
			return err
		}
		o.add(b)
		if !fill || o.bufferedBytes > readAheadBytes || o.Affected > largestBuffer {
			return nil
		}
	}
}

func (o *Output) setRows(names []string, types []vector.Type, rows ...[]any) error {
	b, err := system.Batch(types, rows...)
	if err == nil {
		o.Names, o.Types, o.batches = names, types, []*vector.Batch{b}
	}
	return err
}

// Next returns the next batch, which is never empty, or nil after the last.
func (o *Output) Next() (*vector.Batch, error) {
	for len(o.batches) != 0 {
		b := o.batches[0]
		o.batches[0], o.batches = nil, o.batches[1:]
		if b.Len != 0 {
			return b.WithUserTypes(o.Types), nil
		}
	}
	if o.stream == nil {
		return nil, nil
	}
	b, err := o.stream.next()
	if b == nil {
		o.Close()
		return nil, err
	}
	o.Affected += int64(b.Len)
	return b.WithUserTypes(o.Types), nil
}

// Drain reads to the end, for the sake of errors and the count.
func (o *Output) Drain() error {
	for {
		if b, err := o.Next(); b == nil {
			return err
		}
	}
}

// Close drops the rows that have not been read.
func (o *Output) Close() {
	if o.stream != nil {
		o.stream.stop()
	}
	o.batches, o.stream = nil, nil
}

// Supply sets the rows to batches, followed by what produce, unless it is nil, passes on as they are read.
// done is called when produce has run, or never will.
func (o *Output) Supply(
	ctx context.Context, batches []*vector.Batch, produce func(context.Context, func(*vector.Batch) error) error, done func(),
) {
	o.batches = batches
	for _, b := range batches {
		o.Affected += int64(b.Len)
	}
	if produce != nil {
		o.stream = newStream(ctx, nil, func(emit func(*vector.Batch) error) error { return produce(ctx, emit) }, done)
	}
}
