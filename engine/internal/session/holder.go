package session

import (
	"context"
	"runtime"
	"sync"
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/engine/internal/system"
)

// longHold is how long a snapshot may be held before that is logged.
const longHold = 10 * time.Minute

// holders lists the open transactions and unfinished results, each of which keeps old rows on disk.
type holders struct {
	mutex sync.Mutex
	open  map[*system.Holder]bool
}

// hold lists a holder until release is called.
func (d *Database) hold(kind string, version uint64) (release func()) {
	holder, h := &system.Holder{Kind: kind, Since: time.Now(), Version: version}, &d.holders
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.open == nil {
		h.open = map[*system.Holder]bool{}
	}
	h.open[holder] = true
	warning := time.AfterFunc(longHold, func() {
		if !d.IsClosed() {
			d.Logger.Warn("an old snapshot is still held", "by", kind, "since", holder.Since)
		}
	})
	return func() {
		warning.Stop()
		h.mutex.Lock()
		defer h.mutex.Unlock()
		delete(h.open, holder)
	}
}

func (h *holders) list() (list []system.Holder) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for holder := range h.open {
		list = append(list, *holder)
	}
	return list
}

// watch lists a transaction, and rolls it back if the program loses it.
func (d *Database) watch(b *block) {
	b.release = d.hold("transaction", b.tx.Root.Version)
	runtime.SetFinalizer(b, func(b *block) {
		b.tx.Rollback()
		b.release()
		d.Logger.Warn("an abandoned transaction was rolled back")
	})
}

// end undoes watch.
func (b *block) end() {
	runtime.SetFinalizer(b, nil)
	b.release()
}

// Close also stops the statements that are running and the results that are being read.
func (d *Database) Close() error {
	d.stop()
	return d.Manager.Close()
}

// untilClosed is a statement's context. Operators poll Err, so Close can stop
// them at no cost to a small statement. Whatever blocks waits for Close itself.
type untilClosed struct {
	context.Context
	db *Database
}

func (c *untilClosed) Err() error {
	if c.db.IsClosed() {
		return failure.ErrClosed
	}
	return c.Context.Err()
}
