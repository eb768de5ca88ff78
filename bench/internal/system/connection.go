package system

import (
	"context"
	"database/sql"
	"errors"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/deltaloom/deltaloom/bench/internal/workload"
)

// connection is a peer's one connection, with the statements that it has prepared.
type connection struct {
	w        *workload.Workload
	db       *sql.DB
	conn     *sql.Conn
	prepared map[string]*sql.Stmt
}

func connect(ctx context.Context, w *workload.Workload, driver, source string) (*connection, error) {
	db, err := sql.Open(driver, source)
	if err != nil {
		return nil, err
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return &connection{w: w, db: db, conn: conn, prepared: map[string]*sql.Stmt{}}, nil
}

// runOnce runs statements that are not worth preparing.
func (c *connection) runOnce(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		if _, err := c.conn.ExecContext(ctx, statement); err != nil {
			return fmt.Errorf("%s: %w", statement, err)
		}
	}
	return nil
}

func (c *connection) prepare(ctx context.Context, text string) (*sql.Stmt, error) {
	if c.prepared[text] == nil {
		statement, err := c.conn.PrepareContext(ctx, text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", text, err)
		}
		c.prepared[text] = statement
	}
	return c.prepared[text], nil
}

// run prepares a statement the first time that it runs.
func (c *connection) run(ctx context.Context, text string, args ...any) error {
	statement, err := c.prepare(ctx, text)
	if err == nil {
		_, err = statement.ExecContext(ctx, args...)
	}
	return err
}

// transact leaves the transaction open if work fails, which ends the run.
func (c *connection) transact(ctx context.Context, work func() error) error {
	if err := c.run(ctx, "BEGIN"); err != nil {
		return err
	}
	if err := work(); err != nil {
		return err
	}
	return c.run(ctx, "COMMIT")
}

func (c *connection) createTables(ctx context.Context, integer string, withKeys bool) error {
	for _, table := range c.w.Tables {
		if err := c.runOnce(ctx, table.Create(integer, withKeys)); err != nil {
			return err
		}
	}
	return nil
}

func (c *connection) Checksums(ctx context.Context) ([]workload.Checksum, error) {
	var sum workload.Checksum
	err := c.conn.QueryRowContext(ctx, c.w.ChecksumQuery("result")).Scan(&sum.Rows, &sum.Hash)
	return []workload.Checksum{sum}, err
}

func (c *connection) Close() error {
	var errs []error
	for _, statement := range c.prepared {
		errs = append(errs, statement.Close())
	}
	return errors.Join(append(errs, c.conn.Close(), c.db.Close())...)
}

// cell returns one value of a workload's record.
func cell(column arrow.Array, row int) any {
	if column.IsNull(row) {
		return nil
	}
	if text, ok := column.(*array.String); ok {
		return text.Value(row)
	}
	return column.(*array.Int64).Value(row)
}

// readRow fills values with one row of a workload's record.
func readRow[T any](values []T, rows arrow.RecordBatch, row int) {
	for i := range values {
		values[i], _ = cell(rows.Column(i), row).(T)
	}
}
