package engine

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
)

// Tx is a transaction. It runs one call at a time, and must end with Commit or Rollback.
//
// After an error every statement fails with SQLSTATE 25P02 until the transaction
// ends or returns to a savepoint, as in PostgreSQL.
type Tx struct {
	session *Session
}

// Begin waits until no other transaction is writing, and starts one that can.
// The context governs only that wait.
func (db *DB) Begin(ctx context.Context) (*Tx, error) { return db.begin(ctx, false) }

// Snapshot starts a read-only transaction, which sees the database as it is now
// and blocks nobody. Until it ends, the rows that it can see stay on disk.
func (db *DB) Snapshot(ctx context.Context) (*Tx, error) { return db.begin(ctx, true) }

func (db *DB) begin(ctx context.Context, readOnly bool) (*Tx, error) {
	if ctx == nil {
		return nil, errNil("the context")
	}
	s := db.Session()
	if err := s.use(func() error { return s.state.Begin(ctx, readOnly) }); err != nil {
		return nil, err
	}
	return &Tx{session: s}, nil
}

func (tx *Tx) own() *Session {
	if tx == nil || tx.session == nil {
		return &Session{ended: errNil("the transaction")}
	}
	return tx.session
}

// Commit ends the transaction, and returns its version once its changes are
// durable. If a statement has failed or the context has ended, it rolls back and
// returns an error.
func (tx *Tx) Commit(ctx context.Context) (version uint64, err error) {
	if ctx == nil {
		return 0, errNil("the context")
	}
	s := tx.own()
	err = s.use(func() (err error) {
		s.ended = ErrTxDone
		version, err = s.state.Commit(ctx)
		if closeErr := s.state.Close(); err == nil {
			err = closeErr
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	return version, nil
}

// Rollback discards the transaction. After Commit it only returns ErrTxDone, so it can be deferred.
func (tx *Tx) Rollback() error {
	s := tx.own()
	return s.use(func() error {
		s.ended = ErrTxDone
		return s.state.Close()
	})
}

func (tx *Tx) do(ctx context.Context, r request) (*Rows, error) { return tx.own().do(ctx, r) }

// Exec is DB.Exec within the transaction.
func (tx *Tx) Exec(ctx context.Context, sql string, args ...any) (Result, error) {
	return tx.own().Exec(ctx, sql, args...)
}

// Query is DB.Query within the transaction. The rows stay as they are whatever the transaction does next.
func (tx *Tx) Query(ctx context.Context, sql string, args ...any) (*Rows, error) {
	return tx.own().Query(ctx, sql, args...)
}

// QueryRow is DB.QueryRow within the transaction.
func (tx *Tx) QueryRow(ctx context.Context, sql string, args ...any) *Row {
	return tx.own().QueryRow(ctx, sql, args...)
}

// Append is DB.Append within the transaction.
func (tx *Tx) Append(ctx context.Context, table string, record arrow.RecordBatch) (Result, error) {
	return tx.own().Append(ctx, table, record)
}

// Apply is DB.Apply within the transaction.
func (tx *Tx) Apply(ctx context.Context, table string, record arrow.RecordBatch, weights []int64) (Result, error) {
	return tx.own().Apply(ctx, table, record, weights)
}
