package server

import (
	"context"
	"sync"
)

// activity lets other goroutines interrupt what a connection is running. Statements share
// one context until it is canceled, because the rows of a portal outlive the message that ran it.
type activity struct {
	// with adds the connection's values to a new context.
	with func(context.Context) context.Context

	mutex  sync.Mutex
	ctx    context.Context
	cancel context.CancelCauseFunc
	busy   bool
	ended  bool
}

// begin returns the context for the work that lasts until end.
func (a *activity) begin() context.Context {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.ctx == nil || a.ctx.Err() != nil {
		a.ctx, a.cancel = context.WithCancelCause(a.with(context.Background()))
	}
	if a.busy = true; a.ended {
		a.cancel(errGone)
	}
	return a.ctx
}

func (a *activity) end() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.busy = false
}

// interrupt cancels the present work. As in PostgreSQL, it does nothing between two pieces of work.
func (a *activity) interrupt(cause error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.busy {
		a.cancel(cause)
	}
}

// stop cancels the present work and all that follows.
func (a *activity) stop() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	if a.ended = true; a.cancel != nil {
		a.cancel(errGone)
	}
}
