package engine

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// Runner is a *DB, a *Session or a *Tx, for code that works with any of them.
// DB describes the methods. No other package can implement it, except by embedding.
type Runner interface {
	Exec(ctx context.Context, sql string, args ...any) (Result, error)
	Query(ctx context.Context, sql string, args ...any) (*Rows, error)
	QueryRow(ctx context.Context, sql string, args ...any) *Row
	Prepare(ctx context.Context, sql string) (*Stmt, error)
	Append(ctx context.Context, table string, record arrow.RecordBatch) (Result, error)
	AppendStream(ctx context.Context, table string, stream array.RecordReader) (Result, error)
	Apply(ctx context.Context, table string, record arrow.RecordBatch, weights []int64) (Result, error)

	do(ctx context.Context, r request) (*Rows, error)
}
