// Package session holds what a connection remembers between statements: its settings, its
// restrictions and its open transaction. Package statement does the running.
package session

import (
	"context"

	"github.com/deltaloom/deltaloom/engine/internal/advisory"
	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/engine/internal/settings"
	"github.com/deltaloom/deltaloom/engine/internal/txn"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// Session is one connection's state, for one goroutine at a time.
type Session struct {
	Restrictions
	Dialect sqlparse.Dialect
	// Settings are those in force. Only the session's own methods replace them.
	Settings *settings.Settings
	// Temporary names the schema of temporary objects, once there has been one.
	Temporary string
	// Locks is nil until the session uses advisory locks.
	Locks *advisory.Holder

	db *txn.Manager
	// RESET goes back to defaults.
	defaults *settings.Settings
	// block is nil unless a transaction is open.
	block *block
	given givenValues
}

// New returns a session with the database's default settings.
func New(db *txn.Manager, dialect sqlparse.Dialect) Session {
	return Session{Dialect: dialect, Settings: db.Defaults, db: db, defaults: db.Defaults}
}

// IsMySQL reports whether the session's dialect is MySQL's.
func (s *Session) IsMySQL() bool { return s.Dialect.Name() == "mysql" }

// CheckUsable fails if the session can run no statement.
func (s *Session) CheckUsable(ctx context.Context) error {
	switch {
	case s.db.IsClosed():
		return failure.ErrClosed
	case s.HasFailed():
		return errAborted
	}
	return settings.Canceled(ctx)
}
