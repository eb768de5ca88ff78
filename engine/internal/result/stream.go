package result

import (
	"context"
	"errors"
	"runtime"
	"sync/atomic"

	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/engine/internal/settings"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// stream is a query that runs only while its reader waits for a batch.
//
// It has a goroutine and not an iter.Pull, which ends the process if the reader
// is locked to a thread at one time and not at another.
type stream struct {
	*producer
	// failed may be nil. It points into the open transaction, and so keeps that from being collected.
	failed  *atomic.Bool
	cleanup runtime.Cleanup
}

// producer is the goroutine's side. It must not reach the stream, or an abandoned one would never be collected.
type producer struct {
	demand  chan struct{}
	batches chan *vector.Batch
	// err is set before batches is closed.
	err error
}

var errAbandoned = errors.New("the rows were closed")

// newStream runs produce until it returns, its reader goes, ctx ends or closing is closed. Then it calls done.
func newStream(ctx context.Context, closing <-chan struct{}, produce func(emit func(*vector.Batch) error) error, done func()) *stream {
	p := &producer{demand: make(chan struct{}, 1), batches: make(chan *vector.Batch, 1)}
	go func() {
		defer close(p.batches)
		defer done()
		p.err = sqlerr.New(sqlerr.Internal, "a function ended the query's goroutine")
		p.err = failure.Classify(ctx, p.run(ctx, closing, produce))
	}()
	s := &stream{producer: p}
	s.cleanup = runtime.AddCleanup(s, func(demand chan struct{}) { close(demand) }, p.demand)
	return s
}

func (p *producer) run(ctx context.Context, closing <-chan struct{}, produce func(emit func(*vector.Batch) error) error) (err error) {
	defer failure.Recover(&err)
	await := func() error {
		select {
		case _, wanted := <-p.demand:
			if !wanted {
				return errAbandoned
			}
		case <-closing:
			return failure.ErrClosed
		case <-ctx.Done():
		}
		return settings.Canceled(ctx)
	}
	if err := await(); err != nil {
		return err
	}
	return produce(func(b *vector.Batch) error {
		if b.Len == 0 {
			return settings.Canceled(ctx)
		}
		p.batches <- b
		return await()
	})
}

// next returns nil at the end, after which it may not be called again.
func (s *stream) next() (*vector.Batch, error) {
	s.demand <- struct{}{}
	if b, ok := <-s.batches; ok {
		runtime.KeepAlive(s)
		return b, nil
	}
	if s.err != nil && s.failed != nil {
		s.failed.Store(true)
	}
	return nil, s.err
}

func (s *stream) stop() {
	s.cleanup.Stop()
	close(s.demand)
	for range s.batches { //nolint:revive // it waits for the goroutine
	}
	runtime.KeepAlive(s)
}
