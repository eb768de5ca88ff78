package session

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/engine/internal/settings"
	"github.com/deltaloom/deltaloom/engine/internal/system"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/operators"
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
	stream *stream
}

func (o *Output) buffer(b *vector.Batch) error {
	if b.Len != 0 {
		o.batches = append(o.batches, b)
	}
	if o.Affected += int64(b.Len); o.Affected > largestBuffer {
		return errBufferFull
	}
	return nil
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
			return b, nil
		}
	}
	if o.stream == nil {
		return nil, nil
	}
	if b, ok := o.stream.next(); ok {
		o.Affected += int64(b.Len)
		return b, nil
	}
	err := o.stream.err
	o.Close()
	return nil, err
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
		o.stream.cancel()
	}
	o.batches, o.stream = nil, nil
}

// stream is a query that runs only while its reader waits for a batch.
type stream struct {
	next   func() (*vector.Batch, bool)
	stop   func()
	cancel context.CancelFunc
	err    error
}

var errAbandoned = errors.New("the rows were closed")

// newStream starts a query whose failure fails the block, which may be nil.
func newStream(query *operators.Query, c *operators.Context, b *block, cancel context.CancelFunc) *stream {
	return pull(c.Context, func(emit func(*vector.Batch) error) error { return query.Run(c, emit) }, b, cancel)
}

// Supply sets the rows to batches, followed by what produce, unless it is nil, passes on as they are read.
func (o *Output) Supply(ctx context.Context, batches []*vector.Batch, produce func(context.Context, func(*vector.Batch) error) error) {
	o.batches = batches
	for _, b := range batches {
		o.Affected += int64(b.Len)
	}
	if produce != nil {
		o.stream = pull(ctx, func(emit func(*vector.Batch) error) error { return produce(ctx, emit) }, nil, func() {})
	}
}

func pull(ctx context.Context, produce func(emit func(*vector.Batch) error) error, b *block, cancel context.CancelFunc) *stream {
	s := &stream{cancel: cancel}
	s.next, s.stop = iter.Pull(func(yield func(*vector.Batch) bool) {
		err := push(ctx, produce, yield)
		if err == nil || errors.Is(err, errAbandoned) {
			return
		}
		s.err = failure.Classify(ctx, err)
		if b != nil {
			b.failed.Store(true)
		}
	})
	return s
}

func push(ctx context.Context, produce func(emit func(*vector.Batch) error) error, yield func(*vector.Batch) bool) (err error) {
	defer failure.Recover(&err)
	return produce(func(b *vector.Batch) error {
		if b.Len != 0 && !yield(b) {
			return errAbandoned
		}
		return settings.Canceled(ctx)
	})
}
