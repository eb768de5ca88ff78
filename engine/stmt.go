package engine

import (
	"context"

	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/engine/internal/session"
	"github.com/deltaloom/deltaloom/engine/internal/settings"
)

// Stmt is SQL text that has been parsed and planned. It plans again by itself
// when definitions change, is safe for concurrent use, and needs no closing.
type Stmt struct {
	db         *DB
	statements []*session.Statement
}

// Prepare parses and plans SQL text, to be run as DB.Exec would.
func (db *DB) Prepare(ctx context.Context, sql string) (_ *Stmt, err error) {
	defer failure.Recover(&err)
	if err := db.check(); err != nil {
		return nil, err
	}
	if ctx == nil {
		return nil, errNil("the context")
	}
	if err := settings.Canceled(ctx); err != nil {
		return nil, err
	}
	statements, err := db.shared.Parse(sql)
	if err != nil {
		return nil, err
	}
	s := db.shared.NewSession()
	for _, statement := range statements {
		if err := s.Check(statement); err != nil {
			return nil, err
		}
	}
	return &Stmt{db: db, statements: statements}, nil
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
	return s.db.do(ctx, request{kind: preparedRequest, statements: s.statements, args: args})
}

// QueryRow is DB.QueryRow for the prepared text.
func (s *Stmt) QueryRow(ctx context.Context, args ...any) *Row { return rowOf(s.Query(ctx, args...)) }
