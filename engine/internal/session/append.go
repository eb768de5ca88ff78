package session

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/deltaloom/deltaloom/engine/internal/write"
	"github.com/deltaloom/deltaloom/internal/arrowconv"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
)

// Append inserts the rows of a record batch.
func (s *Session) Append(ctx context.Context, name string, record arrow.RecordBatch, out *Output) error {
	out.Command = "INSERT"
	return s.load(ctx, name, record, out, func(table *write.Table, cols []*vector.Vector) error {
		return table.Append(cols, int(record.NumRows()))
	})
}

// Apply inserts and deletes the rows of a record batch by their weights.
func (s *Session) Apply(ctx context.Context, name string, record arrow.RecordBatch, weights []int64, out *Output) error {
	out.Command = "APPLY"
	return s.load(ctx, name, record, out, func(table *write.Table, cols []*vector.Vector) error {
		if int64(len(weights)) != record.NumRows() {
			return sqlerr.New(sqlerr.InvalidParameterValue, "the batch has %d rows and %d weights", record.NumRows(), len(weights))
		}
		return table.Apply(cols, weights)
	})
}

func (s *Session) load(ctx context.Context, name string, record arrow.RecordBatch, out *Output, body func(*write.Table, []*vector.Vector) error) error {
	return s.transact(ctx, true, out, func(x *execution) error {
		x.pin()
		entry, err := x.resolver().FindText(name)
		if err != nil {
			return err
		}
		return x.change(entry, func(table *write.Table) error {
			cols, err := arrowconv.Import(record, entry.ColumnNames(), entry.Types(), x.env.Zone)
			if err != nil {
				return err
			}
			return body(table, cols)
		})
	})
}
