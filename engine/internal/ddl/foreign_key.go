package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/write"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

func (e *Editor) enforcer() *write.Enforcer {
	return &write.Enforcer{Snapshot: e.Snapshot, Context: e.Context, Env: e.Env}
}

func (e *Editor) addForeignKey(entry *catalog.Entry, constraint sqlparse.Constraint) (err error) {
	parent := constraint.Parent
	key := catalog.ForeignKey{
		Name: cmp.Or(constraint.Name, e.foreignKeyName(entry, constraint)), MatchFull: parent.MatchFull,
		OnDelete: parent.OnDelete, OnUpdate: parent.OnUpdate,
		Deferrable: constraint.Deferrable, Deferred: constraint.Deferred, NotValid: constraint.NotValid,
	}
	if key.Slots, err = slotsOf(entry, constraint.Columns); err != nil {
		return err
	}
	if key.SetSlots, err = slotsOf(entry, parent.SetColumns); err != nil {
		return err
	}
	if at := slices.IndexFunc(key.SetSlots, func(slot int) bool { return !slices.Contains(key.Slots, slot) }); at >= 0 {
		name := parent.SetColumns[at]
		return errorAt(name, sqlerr.InvalidColumnReference, "column %q in ON DELETE SET must be part of the foreign key", name.Name)
	}
	sets := func(action sqlparse.Action) bool {
		return action == sqlparse.SetToNull || action == sqlparse.SetToDefault
	}
	isGenerated := func(slot int) bool { return entry.Columns[entry.PositionOfSlot(slot)].Generated != nil }
	if slices.ContainsFunc(key.Slots, isGenerated) && (sets(key.OnDelete) || sets(key.OnUpdate) || key.OnUpdate == sqlparse.Cascade) {
		return errorAt(constraint, sqlerr.SyntaxError, "the action of a foreign key cannot set a generated column")
	}
	if err := e.findParent(entry, &key, parent); err != nil {
		return sqlerr.Locate(err, parent.Table.Pos())
	}
	entry.ForeignKeys = append(entry.ForeignKeys, key)
	return nil
}

func (e *Editor) foreignKeyName(entry *catalog.Entry, constraint sqlparse.Constraint) string {
	isTaken := func(name string) bool { return entry.HasConstraint(name) }
	if e.IsMySQL {
		base := entry.Name + "_ibfk_"
		return unusedName(base, func(name string) bool { return name == base || isTaken(name) })
	}
	return unusedName(catalog.DerivedName(entry.Name, strings.Join(sqlparse.Names(constraint.Columns), "_"), "fkey"), isTaken)
}

// findParent fills in the parent of a key. While checks are off, that need not exist, nor have a key yet.
func (e *Editor) findParent(child *catalog.Entry, key *catalog.ForeignKey, named *sqlparse.Parent) error {
	key.Schema, key.Table, key.Columns = cmp.Or(named.Table.Schema, child.Schema), named.Table.Name, sqlparse.Names(named.Columns)
	if key.Columns != nil && len(key.Columns) != len(key.Slots) {
		return errKeyWidth
	}
	name := named.Table
	if e.IsMySQL {
		name.Schema = key.Schema
	}
	parent, err := e.resolver().Find(name)
	if err != nil && e.Settings.SkipForeignKeys && key.Columns != nil {
		return nil
	} else if err != nil {
		return err
	} else if parent.ID == child.ID {
		parent = child
	}
	key.Schema = parent.Schema
	if err := checkParent(child, parent); err != nil {
		return err
	}
	slots, err := slotsOf(parent, named.Columns)
	if err != nil {
		return err
	}
	if slots == nil {
		at := slices.IndexFunc(parent.Indexes, func(index catalog.Index) bool { return index.Primary })
		if at < 0 {
			return sqlerr.New(sqlerr.UndefinedObject, "there is no primary key for referenced table %q", parent.Name)
		}
		slots = parent.Indexes[at].Slots
	}
	key.Columns = parent.NamesOfSlots(slots)
	if parent.KeyOn(slots) == nil && !e.Settings.SkipForeignKeys {
		return sqlerr.New(sqlerr.InvalidForeignKey, "there is no unique constraint matching given keys for referenced table %q", parent.Name)
	} else if len(slots) != len(key.Slots) {
		return errKeyWidth
	}
	return checkKeyTypes(&catalog.Reference{ForeignKey: *key, Child: child, Parent: parent, ParentSlots: slots})
}

var errKeyWidth = sqlerr.New(sqlerr.InvalidForeignKey, "number of referencing and referenced columns for foreign key disagree")

func checkParent(child, parent *catalog.Entry) error {
	switch {
	case parent.Partition != nil:
		return sqlerr.WithHint(sqlerr.Unsupported("a foreign key that refers to one partition"), "refer to the partitioned table")
	case parent.Kind != catalog.Table:
		return sqlerr.New(sqlerr.WrongObjectType, "referenced relation %q is not a table", parent.Name)
	case parent.IsTemporary() != child.IsTemporary():
		return sqlerr.New(sqlerr.InvalidTableDefinition, "a foreign key cannot join a temporary table and a permanent one")
	case parent.Retention != 0:
		return sqlerr.Unsupported("a foreign key that refers to %s, whose retention forgets rows,", parent)
	}
	return nil
}

func checkKeyTypes(r *catalog.Reference) error {
	parentTypes := r.Parent.TypesOfSlots(r.ParentSlots)
	for i, t := range r.Child.TypesOfSlots(r.Slots) {
		if _, isComparable := catalog.KeyConversion(i, t, parentTypes[i]); !isComparable {
			return sqlerr.New(sqlerr.DatatypeMismatch,
				"foreign key constraint %q cannot be implemented: key columns %q and %q are of incompatible types: %s and %s",
				r.Name, r.Child.NamesOfSlots(r.Slots)[i], r.Columns[i], t, parentTypes[i])
		}
	}
	return nil
}

// followParents gives foreign keys the new names of their parents, and deals with those that have lost their parent's key.
func (e *Editor) followParents(before *catalog.Catalog, cascade bool) error {
	for _, r := range before.References() {
		child := e.Catalog.Entry(r.Child.ID)
		if child == nil || r.Parent == nil {
			continue
		}
		at, parent := child.ForeignKeyNamed(r.Name), e.Catalog.Entry(r.Parent.ID)
		if at < 0 || parent == r.Parent || child.ForeignKeys[at].Table != r.Table || parent == nil && e.Settings.SkipForeignKeys {
			continue
		}
		child = child.Clone()
		switch key := &child.ForeignKeys[at]; {
		case !hasLostKey(r, parent):
			if err := checkParent(child, parent); err != nil {
				return err
			}
			if slices.Equal(key.Columns, r.Columns) {
				key.Schema, key.Table, key.Columns = parent.Schema, parent.Name, parent.NamesOfSlots(r.ParentSlots)
			}
		case cascade:
			child.ForeignKeys = slices.Delete(child.ForeignKeys, at, at+1)
		default:
			err := sqlerr.New(sqlerr.DependentObjectsExist,
				"cannot drop a key of %s because the foreign key %q of %s depends on it", r.Parent, r.Name, child)
			return sqlerr.WithHint(err, "use CASCADE to drop that constraint too")
		}
		if err := e.update(child); err != nil {
			return err
		}
	}
	return nil
}

func hasLostKey(r *catalog.Reference, parent *catalog.Entry) bool {
	if parent == nil || parent.Partition != nil {
		return true
	}
	return slices.ContainsFunc(r.ParentSlots, func(slot int) bool { return parent.PositionOfSlot(slot) < 0 }) ||
		r.Parent.KeyOn(r.ParentSlots) != nil && parent.KeyOn(r.ParentSlots) == nil
}
