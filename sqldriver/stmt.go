package sqldriver

import (
	"context"
	"database/sql/driver"

	"github.com/deltaloom/deltaloom/engine"
)

type stmt struct{ prepared *engine.Stmt }

func (stmt) Close() error { return nil }

// NumInput leaves the count to the engine.
func (stmt) NumInput() int { return -1 }

func (s stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	return newResult(s.prepared.Exec(ctx, values(args)...))
}

func (s stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	return newRows(s.prepared.Query(ctx, values(args)...))
}

func (s stmt) Exec(args []driver.Value) (driver.Result, error) {
	return s.ExecContext(context.Background(), positional(args))
}

func (s stmt) Query(args []driver.Value) (driver.Rows, error) {
	return s.QueryContext(context.Background(), positional(args))
}

func positional(args []driver.Value) []driver.NamedValue {
	named := make([]driver.NamedValue, len(args))
	for i, arg := range args {
		named[i] = driver.NamedValue{Ordinal: i + 1, Value: arg}
	}
	return named
}
