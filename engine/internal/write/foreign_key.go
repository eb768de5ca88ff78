package write

import (
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// GuardForeignKeys makes the table refuse each change that one of its foreign keys,
// or one that refers to it, would have to check or cascade.
func (t *Table) GuardForeignKeys(c *catalog.Catalog) {
	t.foreignKeys, t.referrers = t.entry.ForeignKeys, c.Referrers(t.entry)
}

func (t *Table) assigns(slot int) bool { return slices.Contains(t.statement.assignedSlots, slot) }

func (t *Table) isUpdate() bool {
	if t.statement == nil {
		return false
	}
	_, is := t.statement.node.(*sqlparse.Update)
	return is
}

// onlyReplacesRows reports whether each row that the statement removes comes back with some columns assigned.
func (t *Table) onlyReplacesRows() bool {
	return t.statement != nil && t.statement.assignedSlots != nil && !t.statement.deletes
}

func (t *Table) checkStoring() error {
	for _, key := range t.foreignKeys {
		if !t.isUpdate() || slices.ContainsFunc(key.Slots, t.assigns) {
			return catalog.Referrer{ForeignKey: key, Child: t.entry}.Refusal("writing a reference")
		}
	}
	return nil
}

func (t *Table) checkRemoving() error {
	assigns := func(name string) bool {
		position := t.entry.Position(name)
		return position >= 0 && t.assigns(t.entry.Columns[position].Slot)
	}
	for _, key := range t.referrers {
		if !t.onlyReplacesRows() || slices.ContainsFunc(key.Columns, assigns) {
			return key.Refusal("deleting or changing a referenced key")
		}
	}
	return nil
}
