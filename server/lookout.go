package server

import (
	"errors"
	"os"
	"time"
)

// lookoutDelay spares a quick statement the cost of a lookout.
const lookoutDelay = 500 * time.Millisecond

// lookout reads ahead while a statement runs, so that one whose client has gone is canceled.
// Nothing else may read from the connection between start and stop.
type lookout struct {
	conn    *conn
	timer   *time.Timer
	started bool
	done    chan struct{}
}

func (l *lookout) start() {
	l.started = true
	if l.timer == nil {
		l.done = make(chan struct{})
		l.timer = time.AfterFunc(lookoutDelay, l.watch)
	} else {
		l.timer.Reset(lookoutDelay)
	}
}

func (l *lookout) watch() {
	defer func() { l.done <- struct{}{} }()
	if err := l.conn.socket.readAhead(); err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
		l.conn.activity.interrupt(errGone)
	}
}

func (l *lookout) stop() {
	if !l.started {
		return
	}
	if l.started = false; l.timer.Stop() {
		return
	}
	// A watch that has only just begun lifts the deadline again, hence the loop.
	for stopped := false; !stopped; {
		_ = l.conn.socket.SetReadDeadline(time.Now()) // a socket that is closed ends the watch too
		select {
		case <-l.done:
			stopped = true
		case <-time.After(time.Millisecond):
		}
	}
	l.conn.socket.armed = true
}
