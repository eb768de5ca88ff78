package engine

import (
	"database/sql"

	"github.com/deltaloom/deltaloom/engine/internal/changes"
	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Error is a failure with a SQLSTATE. Get it with errors.As. Its fields are:
//
//	Code         string // the five-character SQLSTATE, as PostgreSQL assigns it
//	Message      string // the cause
//	Hint         string // a remedy, or empty
//	Line, Column int    // the place in the SQL text, counting from 1, or 0
//
// An error for a row that violates a constraint also has SchemaName, TableName, and ConstraintName or,
// for NOT NULL, ColumnName. Routine is "RevalidateCachedQuery" if a statement has to be prepared again.
type Error = sqlerr.Error

// The errors that callers may want to test for with errors.Is.
var (
	// ErrNoRows is returned by Row.Scan if there is no row. It also matches sql.ErrNoRows.
	ErrNoRows error = sqlerr.New("02000", "%w", sql.ErrNoRows)
	// ErrClosed is returned once the database is closed.
	ErrClosed error = failure.ErrClosed
	// ErrTxDone is returned by a transaction that has been committed or rolled back.
	ErrTxDone error = sqlerr.New(sqlerr.NoActiveTransaction, "the transaction has already ended")
	// ErrCursorExpired is returned if the changes after a subscription's cursor are no longer kept. Subscribe again with a snapshot.
	ErrCursorExpired error = changes.ErrExpired
	// ErrDataLoss is returned by Migrate for a change that would lose data and is not allowed to.
	ErrDataLoss error = sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "the schema would lose data")
	// ErrOffsetMismatch is returned by Ingest for a batch that is no replay and does not start where its source stands.
	ErrOffsetMismatch error = sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "the batch does not start at its source's offset")
)

var errSessionClosed = sqlerr.New("08003", "the session is closed")

func errNil(what string) error { return sqlerr.New(sqlerr.NullValueNotAllowed, "%s is nil", what) }
