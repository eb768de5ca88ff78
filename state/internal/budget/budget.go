// Package budget shares working memory among the statements that run at once.
//
// What a statement holds is counted against one pool, and a holder that finds the pool
// empty is told to spill. Spilling takes memory too, for the pages and batches on their way,
// so only a few statements at a time may hold much or spill: they take turns, and the rest wait.
//
// A turn must never depend on one who waits for a turn, yet a statement can be held up by its
// reader or by a Go function, and either may be running another statement. So a statement that
// stands still while others wait loses its turn. It goes on without one, and what it holds stays counted.
package budget

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
)

const (
	// uncounted is what any statement may hold without asking, so that small ones never wait.
	uncounted = 256 << 10
	// turnBytes is about what the pages and batches of a statement that spills take.
	turnBytes = 8 << 20
	// A statement with a turn is looked at every checkInterval. It stands still once it has been found paused
	// pausedChecks times in a row, or to have made no step for stalledChecks, which a busy machine does not cause.
	checkInterval = 125 * time.Millisecond
	pausedChecks  = 3
	stalledChecks = 12
)

// Budget is safe for concurrent use.
type Budget struct {
	pool int64
	// least is what a holder may always have, so that it spills in pieces of a useful size.
	least int64
	// lend is told of each change in the memory that work takes.
	lend func(change int64)

	counted atomic.Int64
	turns   *semaphore.Weighted
	waiting atomic.Int64
}

// New returns a budget with a pool of some bytes, and turns for about as much again.
func New(pool int64, lend func(change int64)) *Budget {
	return &Budget{pool: pool, least: min(pool/4, 2<<20), lend: lend, turns: semaphore.NewWeighted(max(pool/turnBytes, 2))}
}

// Account is one statement's use of a budget. It is safe for concurrent use.
type Account struct {
	budget *Budget
	ctx    context.Context

	mu            sync.Mutex
	held, counted int64
	// admitted is set once the statement has had a turn, and watch for as long as it has it.
	admitted bool
	watch    *time.Timer

	steps  atomic.Uint64
	paused atomic.Bool
}

// Hold is the memory of one holder, such as a hash table. The zero Hold has none.
type Hold struct{ bytes int64 }

// Open starts an account, which must be closed. It waits only for as long as ctx lasts.
func (a *Account) Open(ctx context.Context, b *Budget) { a.budget, a.ctx = b, ctx }

// Resize notes what a holder has now, after waiting for a turn if that takes one.
// It reports whether the holder may go on growing. If not, it should spill.
func (a *Account) Resize(h *Hold, bytes int64) bool {
	a.Step()
	a.mu.Lock()
	defer a.mu.Unlock()
	b, grows := a.budget, bytes > h.bytes
	a.held += bytes - h.bytes
	h.bytes = bytes
	a.count(max(a.held-uncounted, 0))
	if a.counted == 0 {
		return true
	}
	if grows && !a.admitted && (a.counted > b.least || 4*b.counted.Load() > b.pool) {
		a.takeTurn()
	}
	return a.HasRoomFor(bytes)
}

// HasRoomFor reports whether a holder that has been counted with some bytes may go on growing.
func (a *Account) HasRoomFor(bytes int64) bool {
	return bytes <= a.budget.least || a.budget.counted.Load() <= a.budget.pool
}

func (a *Account) count(bytes int64) {
	if change := bytes - a.counted; change != 0 {
		a.counted = bytes
		a.budget.counted.Add(change)
		a.budget.lend(change)
	}
}

// takeTurn gives up when the context ends, which the statement then notices by itself.
func (a *Account) takeTurn() {
	b := a.budget
	b.waiting.Add(1)
	err := b.turns.Acquire(a.ctx, 1)
	b.waiting.Add(-1)
	if err != nil {
		return
	}
	a.admitted = true
	b.lend(turnBytes)
	steps, paused, stalled := a.steps.Load(), 0, 0
	a.watch = time.AfterFunc(checkInterval, func() {
		a.mu.Lock()
		defer a.mu.Unlock()
		paused, stalled = streak(paused, a.paused.Load()), streak(stalled, a.steps.Load() == steps)
		steps = a.steps.Load()
		if (paused >= pausedChecks || stalled >= stalledChecks) && b.waiting.Load() > 0 {
			a.endTurn()
		} else if a.watch != nil {
			a.watch.Reset(checkInterval)
		}
	})
}

func streak(length int, goesOn bool) int {
	if !goesOn {
		return 0
	}
	return length + 1
}

func (a *Account) endTurn() {
	if a.watch != nil {
		a.watch.Stop()
		a.watch = nil
		a.budget.turns.Release(1)
	}
}

// Step notes that the statement is getting on.
func (a *Account) Step() { a.steps.Add(1) }

// SetPaused notes whether the statement is waiting for its reader.
func (a *Account) SetPaused(paused bool) { a.paused.Store(paused) }

// Close gives back all that the account holds.
func (a *Account) Close() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.count(0)
	a.endTurn()
	if a.admitted {
		a.budget.lend(-turnBytes)
	}
	a.held, a.admitted = 0, false
}
