package write

import (
	"context"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/settings"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
	"github.com/deltaloom/deltaloom/state"
)

// Foreign keys are enforced once a statement has changed its table, from the difference between that
// table's two versions. Each new row is looked up in its parents, and each key that has gone in its
// children. An action on those is a change of its own, and waits its turn in a queue.
//
// A key without a parent is no error yet, since a later action, or a later statement if the
// constraint is deferred, may put that right. It becomes a suspect, and is looked at again then.

// mostUpdateRounds ends a circle of ON UPDATE actions that would pass values round for ever.
const mostUpdateRounds = 10_000

// replacements pairs the ids of updated rows with those of their new versions. Its methods do nothing if it is nil.
type replacements struct {
	old, new []int64
	// nextID is that of the next row to be stored.
	nextID int64
}

// note says that the next rows to be stored take the place of these.
func (r *replacements) note(ids []int64) {
	for i := 0; r != nil && i < len(ids); i++ {
		r.noteAt(ids[i], i)
	}
}

// noteAt says that the row at a position among the next to be stored takes the place of one.
func (r *replacements) noteAt(id int64, position int) {
	if r != nil {
		r.old, r.new = append(r.old, id), append(r.new, r.nextID+int64(position))
	}
}

// change is what a statement or an action did to one table.
type change struct {
	id            uint64
	before, after *state.Table
	*replacements
	// assigned is nil unless it only updated rows, and then has the slots that may differ.
	assigned []int
	// keysReturn is set if a key that is deleted and inserted again has never gone.
	keysReturn bool
	// rounds counts the ON UPDATE actions that led to it.
	rounds int
}

func (c *change) mayAffect(slots []int) bool {
	return c.assigned == nil || slices.ContainsFunc(slots, func(slot int) bool { return slices.Contains(c.assigned, slot) })
}

// eachReplaced passes on some slots of the updated rows before and after, and the ids of the latter.
func (c *change) eachReplaced(slots []int, emit func(old, updated *vector.Batch, ids []int64) error) error {
	return c.before.Fetch(c.old, slots, func(old *vector.Batch, pairs []int32) error {
		ids := vector.Pick(c.new, pairs)
		return c.after.Fetch(ids, slots, func(updated *vector.Batch, positions []int32) error {
			return emit(old.Take(positions), updated, vector.Pick(ids, positions))
		})
	})
}

// Enforcer checks foreign keys and carries out their actions.
type Enforcer struct {
	// Snapshot is replaced as tables change.
	catalog.Snapshot
	Context context.Context
	Env     *expr.Env
	// Restricts makes every key refuse the loss of a row that it refers to, whatever its action.
	Restricts bool
	// Suspects grows as keys without a parent are found.
	Suspects Suspects

	queue []change
}

// IsLinked reports whether the table's change needs an Enforcer.
func (t *Table) IsLinked() bool { return t.replaced != nil }

// Follow takes in a table's change, which Finish has returned as object, and runs the actions that follow from it.
func (e *Enforcer) Follow(t *Table, object *state.Object) error {
	first := e.accept(t, object)
	if t.statement == nil {
		first.keysReturn = true
	} else if _, isUpdate := t.statement.node.(*sqlparse.Update); isUpdate {
		first.assigned = t.statement.assignedSlots
	}
	for e.queue = append(e.queue, first); len(e.queue) > 0; {
		next := e.queue[0]
		e.queue[0], e.queue = change{}, e.queue[1:]
		if err := e.follow(&next); err != nil {
			return err
		}
	}
	return nil
}

func (e *Enforcer) accept(t *Table, object *state.Object) change {
	e.Root = e.Root.With(t.entry.ID, object)
	return change{id: t.entry.ID, before: t.object.Table, after: object.Table, replacements: t.replaced}
}

func (e *Enforcer) follow(c *change) error {
	if c.rounds > mostUpdateRounds {
		return sqlerr.New(sqlerr.StatementTooComplex, "the ON UPDATE actions of foreign keys go round in a circle")
	}
	links := e.Catalog.LinksOf(c.id)
	inserted, deleted := c.after.ChangedSince(c.before)
	for _, reference := range links.Parents {
		if inserted > 0 && (c.mayAffect(reference.Slots) || reference.Child.Partition != nil) {
			if err := e.linkOf(reference).checkNewRows(c); err != nil {
				return err
			}
		}
	}
	for _, reference := range links.Children {
		if deleted > 0 && c.mayAffect(reference.ParentSlots) {
			if err := (&reaction{link: e.linkOf(reference), cause: c}).run(); err != nil {
				return err
			}
		}
	}
	return settings.Canceled(e.Context)
}

// checkNewRows makes suspects of the keys without a parent that a change has brought. An update that keeps a key brings none.
func (l *link) checkNewRows(c *change) error {
	var kept roaring64.Bitmap
	if len(c.old) > 0 && l.Child.Partition == nil {
		err := c.eachReplaced(l.Slots, func(old, updated *vector.Batch, ids []int64) error {
			for row, id := range ids {
				if areIdentical(old, updated, row) {
					kept.Add(uint64(id))
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return l.eachOrphan(c.after, c.after.Span(c.before), &kept, func(orphans *vector.Batch) error {
		l.suspect(orphans, false)
		return nil
	})
}

func areIdentical(a, b *vector.Batch, row int) bool {
	for i, col := range a.Cols {
		if !vector.Identical(col, row, b.Cols[i], row) {
			return false
		}
	}
	return true
}

// Validate checks all the rows of a foreign key's table.
func (e *Enforcer) Validate(reference *catalog.Reference) error {
	l := e.linkOf(reference)
	return l.eachOrphan(l.childRows(), l.childRows().Span(nil), new(roaring64.Bitmap), func(orphans *vector.Batch) error {
		return l.violation(orphans, false)
	})
}
