package server

import (
	"errors"
	"net"
	"os"
	"time"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// progressBytes is the traffic that counts as progress, and the most that one write to the socket takes.
const progressBytes = 1 << 20

// patientConn limits the time spent waiting for a client. Waits add up until there is
// progress, so a client that trickles bytes runs out of time just as a silent one does.
type patientConn struct {
	net.Conn
	// limit is 0 if reads and writes leave the deadlines alone.
	limit, waited time.Duration
	moved         int
	// armed is set if the socket may have a deadline from an earlier wait.
	armed bool
	// ahead is what readAhead has read and Read has not yet returned.
	ahead []byte
}

// progress starts the count of waiting again.
func (c *patientConn) progress() { c.waited, c.moved = 0, 0 }

// beUnlimited lifts the limit, and any deadline that it left.
func (c *patientConn) beUnlimited() {
	if c.limit = 0; c.armed {
		c.armed = false
		_ = c.SetReadDeadline(time.Time{}) // a socket that is closed fails the next read
	}
}

// readAhead reads until that fails or it has a buffer's worth. It may run beside Write, and its waiting does not count.
func (c *patientConn) readAhead() error {
	err := c.SetReadDeadline(time.Time{})
	for buffer := make([]byte, readBufferSize); err == nil && len(c.ahead) < readBufferSize; {
		var n int
		n, err = c.Conn.Read(buffer)
		c.ahead = append(c.ahead, buffer[:n]...)
	}
	return err
}

func (c *patientConn) Read(p []byte) (int, error) {
	if n := copy(p, c.ahead); n > 0 {
		c.ahead = c.ahead[n:]
		return n, nil
	}
	if c.limit == 0 {
		return c.Conn.Read(p)
	}
	started := time.Now()
	c.armed = true
	if err := c.SetReadDeadline(started.Add(c.limit - c.waited)); err != nil {
		return 0, err
	}
	n, err := c.Conn.Read(p)
	return n, c.account(started, n, err)
}

func (c *patientConn) Write(p []byte) (written int, err error) {
	if c.limit == 0 {
		return c.Conn.Write(p)
	}
	for written < len(p) && err == nil {
		started, n := time.Now(), 0
		if err = c.SetWriteDeadline(started.Add(c.limit - c.waited)); err == nil {
			n, err = c.Conn.Write(p[written:min(len(p), written+progressBytes)])
		}
		written, err = written+n, c.account(started, n, err)
	}
	return written, err
}

func (c *patientConn) account(started time.Time, n int, err error) error {
	c.waited += time.Since(started)
	if c.moved += n; c.moved >= progressBytes {
		c.progress()
	}
	if errors.Is(err, os.ErrDeadlineExceeded) {
		return sqlerr.New(idleInTransaction, "terminating connection because it was idle or stalled in a transaction for %s", c.limit)
	}
	return err
}
