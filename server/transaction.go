package server

import (
	"context"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// noteStatus follows whatever may have changed the transaction, and sets how long the client may now be waited for.
func (c *conn) noteStatus() {
	wasOpen := c.status.Open
	if c.status = c.session.TxStatus(); !c.status.Open {
		if c.implicit, c.savepoints = false, nil; wasOpen {
			c.portals.clear()
		}
	}
	if c.socket.limit = c.server.config.IdleTransactionTimeout; c.status.Writing {
		c.socket.limit = c.server.config.IdleWriterTimeout
	}
}

// control runs a transaction statement of the server's own.
func (c *conn) control(ctx context.Context, sql string) error {
	_, err := c.session.Exec(ctx, sql)
	c.noteStatus()
	return err
}

// beginImplicit opens the transaction that the statements of one query, or those up to a Sync, share.
// One that is known to write takes the lock at once, so that it cannot fail for having read first.
func (c *conn) beginImplicit(ctx context.Context, statements ...*statement) error {
	first := statements[0]
	if _, isControl := first.node.(*sqlparse.Transaction); c.status.Open || isControl && !first.controls(sqlparse.SetTransaction) {
		return nil
	}
	begin := "BEGIN"
	if willWrite(statements) {
		if readOnly, _ := c.session.Setting("transaction_read_only"); readOnly == "off" { // BEGIN reports a failure
			begin = "BEGIN READ WRITE"
		}
	}
	c.implicit = true
	return c.control(ctx, begin)
}

func (c *conn) commitImplicit(ctx context.Context) error {
	if !c.implicit {
		return nil
	}
	return c.control(ctx, "COMMIT")
}

// abort follows an error.
func (c *conn) abort() error {
	if c.implicit {
		return c.control(context.Background(), "ROLLBACK")
	}
	c.session.Abort()
	c.noteStatus()
	return nil
}

func (c *conn) checkNotFailed(s *statement) error {
	if c.status.Failed && !s.isExit() {
		return errAborted
	}
	return nil
}

// checkControl gives the warnings and errors that tell an implicit transaction from one that the client began.
func (c *conn) checkControl(s *statement) error {
	switch explicit := c.status.Open && !c.implicit; {
	case s.controls(sqlparse.Begin):
		if explicit {
			c.warn(sqlerr.ActiveTransaction, "there is already a transaction in progress")
		}
		c.implicit = false
	case explicit:
	case s.controls(sqlparse.Commit, sqlparse.Rollback):
		c.warn(sqlerr.NoActiveTransaction, "there is no transaction in progress")
	case s.controls(sqlparse.Savepoint, sqlparse.Release, sqlparse.RollbackTo):
		return sqlerr.New(sqlerr.NoActiveTransaction, "savepoints can only be used in transaction blocks")
	}
	return nil
}
