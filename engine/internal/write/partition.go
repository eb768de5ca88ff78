package write

import (
	"cmp"
	"errors"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/settings"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/state"
)

// checkPartitions refuses a row that belongs to no partition, or to another than the one written to, or that fails a check of its own.
func (t *Table) checkPartitions(rows *vector.Batch) error {
	key := vector.Pick(t.bySlot(rows).Cols, t.entry.PartitionKey.Slots)
	for row, partition := range t.router.Route(key) {
		format := ""
		switch target := t.entry.Partition; {
		case target != nil && (partition == nil || partition.Partition != target):
			format = "new row for relation %q violates partition constraint: the row is %s"
		case partition == nil:
			format = "no partition of relation %q found for row %s"
		default:
			continue
		}
		return violation{t.entry.Violated("", sqlerr.New(sqlerr.CheckViolation, format, t.entry.Name, t.describe(rows, row))), row}
	}
	for _, partition := range t.router.Checked {
		if err := t.checkPartition(partition, rows, t.router.Within(partition.ID, key)); err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) checkPartition(partition *catalog.Entry, rows *vector.Batch, within []int32) error {
	for i := 0; i < len(partition.Checks) && len(within) > 0; i++ {
		compiled, err := expr.Compile(partition.Checks[i].Condition, t.env.Functions)
		if err == nil {
			err = t.runCheck(partition, partition.Checks[i], compiled, rows.Keep(within))
		}
		if v, ok := errors.AsType[violation](err); ok {
			return violation{v.error, int(within[v.row])}
		} else if err != nil {
			return err
		}
	}
	return nil
}

// ValidatePartition checks the rows that a partition of the table has against the partition's checks.
func (t *Table) ValidatePartition(router *catalog.Router, partition *catalog.Entry) error {
	return withoutRow(router.Scan(t.stored, partition.ID, t.entry.Slots(), func(rows *vector.Batch) error {
		return cmp.Or(settings.Canceled(t.ctx), t.checkPartition(partition, rows, vector.Sequence(rows.Len)))
	}))
}

// Evacuate deletes the rows of a partition, which router knows.
func (t *Table) Evacuate(router *catalog.Router, partition uint64) error {
	return router.Scan(t.stored, partition, []int{state.RowID}, func(ids *vector.Batch) error {
		return cmp.Or(settings.Canceled(t.ctx), t.remove(ids.Cols[0].Words))
	})
}
