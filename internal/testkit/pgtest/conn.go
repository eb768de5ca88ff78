package pgtest

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/stretchr/testify/require"
)

var databases atomic.Int64

// Conn is a session in a database of its own. It is not safe for concurrent use.
type Conn struct {
	conn *pgconn.PgConn
}

// Connect returns a session in a new, empty database, dropped when the test
// ends. It skips or fails as [Require] does.
func Connect(t testing.TB) *Conn {
	t.Helper()
	Require(t)
	shared.once.Do(func() { shared.server, shared.err = Start(5432) })
	require.NoError(t, shared.err)

	ctx := context.Background()
	admin, err := shared.server.Connect(ctx, "postgres")
	require.NoError(t, err)
	name := fmt.Sprintf("test%d", databases.Add(1))
	require.NoError(t, admin.Exec(ctx, "CREATE DATABASE "+name).Close())
	conn, err := shared.server.Connect(ctx, name)
	require.NoError(t, err)
	t.Cleanup(func() {
		require.NoError(t, conn.Close(ctx))
		require.NoError(t, admin.Exec(ctx, "DROP DATABASE "+name+" WITH (FORCE)").Close())
		require.NoError(t, admin.Close(ctx))
	})
	return &Conn{conn: conn}
}

// Run executes SQL and returns the last statement's result, with values in
// their text form. An error from the server is a [pgconn.PgError].
func (c *Conn) Run(sql string) (*pgconn.Result, error) {
	sql, err := c.withoutTryCast(sql)
	if err != nil {
		return nil, err
	}
	results := c.conn.Exec(context.Background(), sql)
	last := &pgconn.Result{}
	for results.NextResult() {
		reader := results.ResultReader()
		// Read leaves the columns out of a result that has no rows.
		columns := append([]pgconn.FieldDescription(nil), reader.FieldDescriptions()...)
		last = reader.Read()
		last.FieldDescriptions = columns
	}
	return last, results.Close()
}

// CopyFrom runs a COPY ... FROM STDIN statement over data.
func (c *Conn) CopyFrom(sql string, data io.Reader) error {
	_, err := c.conn.CopyFrom(context.Background(), data, sql)
	return err
}

// InTransaction reports whether a transaction is open, failed or not.
func (c *Conn) InTransaction() bool { return c.conn.TxStatus() != 'I' }

// Reset ends any transaction and drops what is in the schemas public and other, which is much
// quicker than connecting anew.
func (c *Conn) Reset() error {
	if c.InTransaction() {
		if _, err := c.Run("ROLLBACK"); err != nil {
			return err
		}
	}
	_, err := c.Run("DISCARD TEMP; DROP SCHEMA IF EXISTS public, other CASCADE; CREATE SCHEMA public")
	return err
}

// PgConn returns the connection itself, for tests of the protocol.
func (c *Conn) PgConn() *pgconn.PgConn { return c.conn }
