package write

import (
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/sqlparse"
	"github.com/deltaloom/deltaloom/state"
)

// reaction is what one foreign key does about one change to its parent.
type reaction struct {
	*link
	cause *change
	// child is nil until an action writes. All its rows are found in the version that it was opened on,
	// so that one which is moved from a key to the next is not moved again with that.
	child *Table
	// updates is set once it has changed a row rather than deleted it.
	updates bool
}

func (r *reaction) run() error {
	if !r.hasParent {
		return nil
	}
	if err := r.followUpdates(); err != nil {
		return err
	}
	if err := r.followDeletions(); err != nil || r.child == nil {
		return err
	}
	object, err := r.child.Finish()
	if object != nil {
		next := r.accept(r.child, object)
		next.rounds = r.cause.rounds + keys.Flag(r.updates)
		r.queue = append(r.queue, next)
	}
	return err
}

// gatherer collects batches, and passes them on once they are many.
type gatherer struct {
	rows *vector.Batch
	emit func(*vector.Batch) error
}

func (g *gatherer) add(rows *vector.Batch) error {
	if g.rows == nil {
		g.rows = vector.EmptyBatch(rows.Types())
	}
	g.rows.Append(rows)
	if g.rows.Len < keysAtOnce {
		return nil
	}
	return g.flush()
}

func (g *gatherer) flush() error {
	rows := g.rows
	if g.rows = nil; rows == nil || rows.Len == 0 {
		return nil
	}
	return g.emit(rows)
}

func (r *reaction) followUpdates() error {
	changed := gatherer{emit: func(pairs *vector.Batch) error { return r.act(r.OnUpdate, pairs) }}
	err := r.cause.eachReplaced(r.ParentSlots, func(old, updated *vector.Batch, _ []int64) error {
		whole, _ := withoutNulls(old)
		differing := slices.DeleteFunc(whole, func(row int32) bool { return areIdentical(old, updated, int(row)) })
		return changed.add(old.WithCols(slices.Concat(old.Cols, updated.Cols)).Keep(differing))
	})
	if err != nil {
		return err
	}
	return changed.flush()
}

func (r *reaction) followDeletions() error {
	c := r.cause
	if c.assigned != nil {
		return nil
	}
	var updated roaring64.Bitmap
	for _, id := range c.old {
		updated.Add(uint64(id))
	}
	deleted := gatherer{emit: func(lost *vector.Batch) (err error) {
		if c.keysReturn {
			if lost, err = r.lackingParents(lost); err != nil {
				return err
			}
		}
		return r.act(r.OnDelete, lost)
	}}
	err := c.after.ScanDeleted(c.before, append(slices.Clip(r.ParentSlots), state.RowID), func(b *vector.Batch) error {
		values, ids := b.WithCols(b.Cols[:len(r.Slots)]), b.Cols[len(r.Slots)].Words
		whole, _ := withoutNulls(values)
		return deleted.add(values.Keep(slices.DeleteFunc(whole, func(row int32) bool { return updated.Contains(uint64(ids[row])) })))
	})
	if err != nil {
		return err
	}
	return deleted.flush()
}

// act deals with the children of keys that have gone. The columns of each are followed, in an update, by those of its successor.
func (r *reaction) act(action sqlparse.Action, keyed *vector.Batch) (err error) {
	if r.child == nil {
		if err := r.indexChild(); err != nil {
			return err
		}
	}
	keyed = keyed.Keep(distinctRows(keyed.WithCols(keyed.Cols[:len(r.Slots)])))
	lost := keyed.WithCols(keyed.Cols[:len(r.Slots)])
	if action == sqlparse.Restrict || r.Restricts {
		if lost, err = r.referredTo(lost); err != nil || lost.Len == 0 {
			return err
		}
		return r.violation(lost, true)
	}
	if action != sqlparse.NoAction {
		// The default may be the very key that has gone.
		if err := r.changeChildren(action, lost, keyed.Cols[len(r.Slots):]); err != nil || action != sqlparse.SetToDefault {
			return err
		}
	}
	if lost, err = r.lackingParents(lost); err != nil {
		return err
	}
	if lost, err = r.referredTo(lost); err == nil && lost.Len > 0 {
		r.suspect(lost, true)
	}
	return err
}

func (r *reaction) changeChildren(action sqlparse.Action, lost *vector.Batch, successors []*vector.Vector) (err error) {
	if r.child == nil {
		if r.child, err = Open(r.Context, r.Env, r.Catalog.AsTarget(r.Child), r.Root.Object(r.Stored.ID)); err != nil {
			return err
		}
		r.child.Within(r.Catalog, true)
	}
	child := r.child
	if action == sqlparse.Cascade && len(successors) == 0 {
		return r.eachChild(child.object.Table, lost, []int{state.RowID}, func(ids *vector.Batch, _ []int32) error {
			return child.remove(ids.Cols[0].Words)
		})
	}
	slots := r.Slots
	if len(successors) == 0 && len(r.SetSlots) > 0 {
		slots = r.SetSlots
	}
	r.updates = true
	return r.eachChild(child.object.Table, lost, append(child.entry.Slots(), state.RowID), func(b *vector.Batch, owners []int32) (err error) {
		cols := slices.Clone(b.Cols[:len(b.Cols)-1])
		for i, slot := range slots {
			position := child.entry.PositionOfSlot(slot)
			switch columnType := child.entry.Columns[position].Type; action {
			case sqlparse.SetToDefault:
				cols[position] = nil
			case sqlparse.SetToNull:
				cols[position] = vector.NewNulls(columnType, b.Len)
			default:
				if cols[position], err = r.assigned(successors[i].As(r.types[i]).Take(owners), columnType); err != nil {
					return err
				}
			}
		}
		return withoutRow(child.replace(b.Cols[len(cols)].Words, cols))
	})
}

func (r *reaction) assigned(values *vector.Vector, to vector.Type) (*vector.Vector, error) {
	cast, err := expr.Cast(expr.Column(0, values.Type), to, expr.Assignment)
	if err != nil {
		return nil, err
	}
	return evaluate(cast, FormulaEnv(r.Env), vector.NewBatch(values))
}

// replace updates rows. A nil column takes its default.
func (t *Table) replace(ids []int64, cols []*vector.Vector) error {
	rows, err := t.complete(cols, len(ids))
	if err == nil {
		err = t.remove(ids)
	}
	if err != nil {
		return err
	}
	t.replaced.note(ids)
	return t.Insert(rows)
}
