package engine

import (
	"context"
	"errors"

	"github.com/deltaloom/deltaloom/engine/internal/statement"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Offsets are rows of an ordinary table, so that commits, backups and dumps carry them like any others.
type offsetStatements struct{ create, read, write []*statement.Statement }

func parseOffsetStatements() offsetStatements {
	return offsetStatements{
		create: statement.OwnStatements(`CREATE SCHEMA IF NOT EXISTS deltaloom;
			CREATE TABLE IF NOT EXISTS deltaloom.offsets (source text PRIMARY KEY, next_offset bigint NOT NULL)`),
		read: statement.OwnStatements("SELECT next_offset FROM deltaloom.offsets WHERE source = $1"),
		write: statement.OwnStatements(`INSERT INTO deltaloom.offsets (source, next_offset) VALUES ($1, $2)
			ON CONFLICT (source) DO UPDATE SET next_offset = excluded.next_offset`),
	}
}

func (db *DB) hasOffsets() bool {
	return db.shared.Visible().Catalog.Named("deltaloom", "offsets") != nil
}

// Ingest stores a batch from a source, such as a queue's partition or a file,
// exactly once. The batch covers the source's offsets in [from, to). It calls
// write in a transaction that also moves the source's offset to to, and returns a
// version that includes the batch. If write fails, nothing changes and its error
// is returned as it is. It must write through tx: the DB's other writers wait.
//
// A batch that ends at or before the source's offset is a replay: it succeeds
// without a call to write. Any other that does not start at that offset would
// repeat or skip rows, and fails with ErrOffsetMismatch. So for a source whose
// offsets have gaps, or do not start at 0, from is what Offset returned or the
// previous batch's to.
//
// Offsets are kept in the table deltaloom.offsets, which the first batch creates.
func (db *DB) Ingest(ctx context.Context, source string, from, to int64, write func(tx Runner) error) (version uint64, err error) {
	switch {
	case write == nil:
		return 0, errNil("the function that writes the batch")
	case source == "":
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "the source has no name")
	case from < 0 || to <= from:
		err := sqlerr.New(sqlerr.InvalidParameterValue, "the offsets [%d, %d) of source %q are negative or cover nothing", from, to, source)
		return 0, sqlerr.WithHint(err, "a batch ends at the offset after its last")
	}
	tx, err := db.Begin(ctx)
	if err != nil {
		return 0, err
	}
	defer func() { _ = tx.Rollback() }() // after Commit there is nothing to roll back
	isNew, err := db.advance(ctx, tx, source, from, to)
	if err == nil && isNew {
		err = write(tx)
	}
	if err != nil {
		return 0, err
	}
	return tx.Commit(ctx)
}

// advance moves a source's offset, unless the batch is a replay.
func (db *DB) advance(ctx context.Context, tx *Tx, source string, from, to int64) (isNew bool, err error) {
	if !db.hasOffsets() {
		if _, err := (&Stmt{tx, db.offsets().create}).Exec(ctx); err != nil {
			return false, err
		}
	}
	switch offset, err := db.offsetIn(ctx, tx, source); {
	case err != nil || to <= offset:
		return false, err
	case from != offset:
		err := sqlerr.Instance(ErrOffsetMismatch, "source %q stands at offset %d, and the batch covers [%d, %d)", source, offset, from, to)
		return false, sqlerr.WithHint(err, "resume from the offset that DB.Offset returns")
	}
	_, err = (&Stmt{tx, db.offsets().write}).Exec(ctx, source, to)
	return true, err
}

// Offset returns where to resume reading a source: the end of the last batch that Ingest stored, or 0 before the first.
func (db *DB) Offset(ctx context.Context, source string) (int64, error) {
	if err := db.check(); err != nil || !db.hasOffsets() {
		return 0, err
	}
	return db.offsetIn(ctx, db, source)
}

func (db *DB) offsetIn(ctx context.Context, in Runner, source string) (offset int64, err error) {
	err = (&Stmt{in, db.offsets().read}).QueryRow(ctx, source).Scan(&offset)
	if errors.Is(err, ErrNoRows) {
		return 0, nil
	}
	return offset, err
}
