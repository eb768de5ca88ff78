package engine

import (
	"context"

	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/engine/internal/statement"
)

// Stmt is SQL text that has been parsed and planned, and runs in the DB, Session
// or Tx that prepared it. It plans again by itself when definitions change, is
// safe for concurrent use, and needs no closing.
type Stmt struct {
	in         Runner
	statements []*statement.Statement
}

// Prepare parses and plans SQL text, to be run as DB.Exec would.
func (db *DB) Prepare(ctx context.Context, sql string) (*Stmt, error) {
	if err := db.check(); err != nil {
		return nil, err
	}
	return prepare(ctx, db, db, new(db.shared.NewConn()), sql)
}

// Prepare is DB.Prepare within the session. Its failure does not fail an open transaction.
func (s *Session) Prepare(ctx context.Context, sql string) (stmt *Stmt, err error) {
	err = s.use(func() error {
		stmt, err = prepare(ctx, s, s.db, &s.state, sql)
		return err
	})
	return stmt, err
}

// Prepare is DB.Prepare within the transaction, and for as long as that lasts.
func (tx *Tx) Prepare(ctx context.Context, sql string) (*Stmt, error) {
	return tx.own().Prepare(ctx, sql)
}

func prepare(ctx context.Context, in Runner, db *DB, s *statement.Conn, sql string) (_ *Stmt, err error) {
	defer failure.Recover(&err)
	if err := db.checkCall(ctx); err != nil {
		return nil, err
	}
	statements, err := s.Parse(sql)
	if err != nil {
		return nil, err
	}
	for _, statement := range statements {
		if err := s.Check(statement); err != nil {
			return nil, err
		}
	}
	return &Stmt{in: in, statements: statements}, nil
}

// Exec is DB.Exec for the prepared text.
func (s *Stmt) Exec(ctx context.Context, args ...any) (Result, error) {
	return resultOf(s.Query(ctx, args...))
}

// Query is DB.Query for the prepared text.
func (s *Stmt) Query(ctx context.Context, args ...any) (*Rows, error) {
	if s == nil {
		return nil, errNil("the statement")
	}
	return run(ctx, s.in, request{kind: preparedRequest, statements: s.statements, args: args})
}

// QueryRow is DB.QueryRow for the prepared text.
func (s *Stmt) QueryRow(ctx context.Context, args ...any) *Row { return rowOf(s.Query(ctx, args...)) }
