package session

import (
	"context"
	"sync/atomic"

	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/engine/internal/settings"
	"github.com/deltaloom/deltaloom/engine/internal/txn"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

var errAborted = sqlerr.New(sqlerr.FailedTransaction, "current transaction is aborted, commands ignored until end of transaction block")

// block is a transaction that spans statements.
type block struct {
	tx       txn.Tx
	readOnly bool
	// managed is set if the Go API began it, so that SQL may not end it.
	managed bool
	// failed is atomic because a stream of rows sets it too.
	failed     atomic.Bool
	savepoints []savepoint
	// The session gets these settings back after a rollback, and after a commit.
	before, after *settings.Settings
	release       func()
}

type savepoint struct {
	name            string
	work            txn.Savepoint
	readOnly        bool
	settings, after *settings.Settings
}

// InTransaction reports whether a transaction is open.
func (s *Session) InTransaction() bool { return s.block != nil }

// HasFailed reports whether a transaction is open and has failed.
func (s *Session) HasFailed() bool { return s.block != nil && s.block.failed.Load() }

// IsWriter reports whether a transaction is open and holds the writer lock.
func (s *Session) IsWriter() bool { return s.block != nil && s.block.tx.IsWriting() }

// Abort marks an open transaction as failed if err is not nil, and returns err.
func (s *Session) Abort(err error) error {
	if b := s.block; err != nil && b != nil {
		b.failed.Store(true)
		if len(b.savepoints) == 0 {
			// Nothing can revive it, so other writers need not wait for its ROLLBACK.
			b.tx.Rollback()
		}
	}
	return err
}

// Begin opens a transaction that only Commit or Rollback can end. It takes its
// snapshot at once and, unless it is read-only, the writer lock.
func (s *Session) Begin(ctx context.Context, readOnly bool) error {
	if err := s.checkUsable(ctx); err != nil {
		return err
	}
	if err := s.begin(ctx, !readOnly); err != nil {
		return err
	}
	s.block.managed, s.block.readOnly = true, readOnly
	s.block.tx.Pin()
	s.rest()
	return nil
}

// rest lets go of what an open transaction needed only for its last statement.
func (s *Session) rest() {
	if b := s.block; b != nil {
		b.tx.Rest(func(yield func(txn.Savepoint) bool) {
			for i := 0; i < len(b.savepoints) && yield(b.savepoints[i].work); {
				i++
			}
		})
	}
}

func (s *Session) begin(ctx context.Context, lock bool) error {
	b := &block{tx: s.db.Begin(), before: s.settings, after: s.settings}
	if lock {
		ctx, cancel := s.settings.Limit(ctx)
		defer cancel()
		if err := b.tx.Lock(ctx); err != nil {
			b.tx.Rollback()
			return err
		}
	}
	s.db.watch(b)
	s.block = b
	return nil
}

// Commit ends the open transaction. One that has failed is rolled back, with an error.
func (s *Session) Commit(ctx context.Context) (version uint64, err error) {
	defer s.Rollback()
	defer failure.Recover(&err)
	if s.block.failed.Load() {
		return 0, sqlerr.New(sqlerr.FailedTransaction, "the transaction was rolled back because a statement in it failed")
	}
	if err := s.checkUsable(ctx); err != nil {
		return 0, err
	}
	if version, err = s.block.tx.Commit(ctx); err == nil {
		s.block.end()
		s.settings, s.block = s.block.after, nil
	}
	return version, err
}

// Rollback ends the open transaction, if there is one.
func (s *Session) Rollback() {
	if s.block != nil {
		s.block.tx.Rollback()
		s.block.end()
		s.settings, s.block = s.block.before, nil
	}
}

var transactionCommands = map[sqlparse.TransactionKind]string{
	sqlparse.Begin: "BEGIN", sqlparse.Commit: "COMMIT", sqlparse.Rollback: "ROLLBACK", sqlparse.Savepoint: "SAVEPOINT",
	sqlparse.Release: "RELEASE", sqlparse.RollbackTo: "ROLLBACK", sqlparse.SetTransaction: "SET",
}

// control runs a transaction statement. As in PostgreSQL, BEGIN inside a
// transaction and COMMIT or ROLLBACK outside one do nothing.
func (s *Session) control(ctx context.Context, node *sqlparse.Transaction, out *Output) (err error) {
	defer s.rest()
	defer failure.Recover(&err)
	out.Command = transactionCommands[node.Kind]
	ends := node.Kind == sqlparse.Commit || node.Kind == sqlparse.Rollback
	switch b := s.block; {
	case s.db.IsClosed():
		return failure.ErrClosed
	case node.ReadWrite && s.ReadOnly:
		return s.checkWritable(out.Command + " READ WRITE")
	case b == nil && (ends || node.Kind == sqlparse.SetTransaction):
		return nil
	case b == nil && node.Kind == sqlparse.Begin:
		if err := s.begin(ctx, node.ReadWrite); err != nil {
			return err
		}
		s.block.readOnly = node.ReadOnly || s.settings.ReadOnly && !node.ReadWrite
		return nil
	case b == nil:
		return sqlerr.New(sqlerr.NoActiveTransaction, "savepoints can only be used in transaction blocks")
	case b.managed && ends:
		return sqlerr.New(sqlerr.InvalidTransactionState, "%s cannot end a transaction that the Go API began: call its Commit or Rollback", out.Command)
	case node.Kind == sqlparse.Rollback, ends && b.failed.Load():
		out.Command = "ROLLBACK"
		s.Rollback()
		return nil
	case ends:
		out.Version, err = s.Commit(ctx)
		return err
	case b.failed.Load() && node.Kind != sqlparse.RollbackTo:
		return errAborted
	}
	return s.controlBlock(node)
}

func (s *Session) controlBlock(node *sqlparse.Transaction) error {
	b := s.block
	switch node.Kind {
	case sqlparse.Begin, sqlparse.SetTransaction:
		if node.ReadWrite && b.readOnly && (b.managed || b.tx.IsPinned()) {
			return sqlerr.New(sqlerr.ActiveTransaction, "transaction read-write mode must be set before any query")
		}
		b.readOnly = node.ReadOnly || b.readOnly && !node.ReadWrite
		return nil
	case sqlparse.Savepoint:
		b.savepoints = append(b.savepoints, savepoint{node.Name, b.tx.Savepoint, b.readOnly, s.settings, b.after})
		return nil
	}
	at := len(b.savepoints) - 1
	for at >= 0 && b.savepoints[at].name != node.Name {
		at--
	}
	if at < 0 {
		return sqlerr.New(sqlerr.InvalidSavepoint, "savepoint %q does not exist", node.Name)
	}
	if node.Kind == sqlparse.RollbackTo {
		saved := b.savepoints[at]
		b.tx.RollbackTo(saved.work)
		b.readOnly, s.settings, b.after = saved.readOnly, saved.settings, saved.after
		b.failed.Store(false)
		at++
	}
	clear(b.savepoints[at:])
	b.savepoints = b.savepoints[:at]
	return nil
}
