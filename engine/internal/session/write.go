package session

import (
	"cmp"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/write"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// change lets body change a table, and adds the outcome to the transaction.
func (x *execution) change(entry *catalog.Entry, body func(*write.Table) error) (err error) {
	willCommit := false
	defer func() {
		if !willCommit {
			err = cmp.Or(err, x.tx.ReserveSequences(entry))
		}
	}()
	table, err := write.Open(x.ctx, &x.env, entry, x.tx.Root.Object(entry.ID))
	if err != nil {
		return err
	}
	if err := body(table); err != nil {
		return err
	}
	object, err := table.Finish()
	if object != nil {
		x.tx.SetRows(entry.ID, object)
		willCommit = x.block == nil
	}
	x.out.Affected = table.Affected
	return err
}

func (x *execution) write(c *compiled) error {
	context, err := x.read(c)
	if err != nil {
		return err
	}
	x.out.Names, x.out.Types = c.names, c.types
	return x.change(c.write.Entry, func(table *write.Table) (err error) {
		x.out.batches, err = c.write.Apply(table, func(emit func(*vector.Batch) error) error { return c.query.Run(context, emit) })
		return err
	})
}

func (x *execution) createTableAs(node *sqlparse.CreateTable, c *compiled) error {
	c = x.choose(c)
	context, err := x.read(c)
	if err != nil {
		return err
	}
	id := x.tx.Catalog.NextID()
	if err := x.define(node); err != nil {
		return err
	}
	created := x.tx.Catalog.Entry(id)
	if created == nil || node.NoData {
		return nil
	}
	return x.change(created, func(table *write.Table) error {
		return c.query.Run(context, func(rows *vector.Batch) error {
			table.Affected += int64(rows.Len)
			return table.Insert(rows)
		})
	})
}
