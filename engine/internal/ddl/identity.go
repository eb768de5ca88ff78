package ddl

import (
	"cmp"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/planner"
	"github.com/deltaloom/deltaloom/sqlparse"
)

func errIdentityType(node sqlparse.Node) error {
	return errorAt(node, sqlerr.InvalidParameterValue, "identity column type must be smallint, integer, or bigint")
}

func identityKind(identity *sqlparse.Identity) planner.Identity {
	switch {
	case identity.AutoIncrement:
		return planner.AutoIncrement
	case identity.Always:
		return planner.IdentityAlways
	}
	return planner.IdentityByDefault
}

func (e *Editor) addIdentity(node sqlparse.Node, entry *catalog.Entry, column *catalog.Column, identity *sqlparse.Identity) error {
	if !column.Type.Kind.IsInteger() {
		return errIdentityType(node)
	}
	if err := applySequenceOptions(column, identity.SequenceOptions, false); err != nil {
		return sqlerr.Locate(err, node.Pos())
	}
	column.Sequence.Kind, column.Serial = identityKind(identity), identity.Serial
	isTaken := func(name string) bool { return e.isTaken(entry.Schema, name) }
	if identity.Name != "" && isTaken(identity.Name) {
		return errNameTaken(node, identity.Name)
	}
	usual := entry.SequenceName(*column)
	if name := cmp.Or(identity.Name, unusedName(usual, isTaken)); name != usual {
		column.SequenceName = name
	}
	return nil
}

// keepSequenceNames comes before a renaming of what they are derived from.
func keepSequenceNames(entry *catalog.Entry) {
	for i, column := range entry.Columns {
		if column.Sequence != nil && entry.Kind == catalog.Table {
			entry.Columns[i].SequenceName = entry.SequenceName(column)
		}
	}
}

// alterIdentity runs the actions of ALTER COLUMN that are about an identity.
func (e *Editor) alterIdentity(entry *catalog.Entry, action sqlparse.AlterAction) error {
	position, err := entry.Locate(action.Name)
	if err != nil {
		return err
	}
	column := &entry.Columns[position]
	refuse := func(state string) error {
		return errorAt(action.Name, sqlerr.ObjectNotInPrerequisiteState, "column %q of relation %q %s", column.Name, entry.Name, state)
	}
	switch adds := action.Kind == sqlparse.AddIdentity; {
	case adds && (column.Sequence != nil || column.Default != nil || column.Generated != nil):
		return refuse("already has a default or is generated")
	case adds && !column.NotNull:
		return refuse("must be declared NOT NULL before identity can be added")
	case adds:
		err = e.addIdentity(action.Name, entry, column, action.Identity)
	case column.Sequence == nil && action.IfExists, column.Serial && action.IfExists:
		return nil
	case column.Sequence == nil:
		return refuse("is not an identity column")
	case action.Kind == sqlparse.DropIdentity:
		column.Sequence, column.SequenceName, column.Serial = nil, "", false
	default:
		err = applySequenceOptions(column, action.Identity.SequenceOptions, false)
		if err == nil && action.Kind == sqlparse.SetGenerated {
			column.Sequence.Kind, column.Serial = identityKind(action.Identity), false
		}
	}
	if err != nil {
		return err
	}
	return e.updateSequences(entry)
}

// alterColumnSequence runs ALTER SEQUENCE on the sequence of a serial or identity column.
func (e *Editor) alterColumnSequence(id catalog.ColumnID, action sqlparse.AlterAction) error {
	entry := e.Catalog.Entry(id.Entry).Clone()
	column := &entry.Columns[entry.PositionOfSlot(id.Slot)]
	switch action.Kind {
	case sqlparse.NoChange:
		return nil
	case sqlparse.RenameTo:
		if e.isTaken(entry.Schema, action.NewName.Name) {
			return errNameTaken(action.NewName, action.NewName.Name)
		}
		column.SequenceName = action.NewName.Name
	case sqlparse.SetSequence:
		// AS needs no action, as the sequence has the type of its column.
		if owner := action.Identity.OwnedBy; owner != nil && (owner.Table.Name != entry.Name || owner.Column.Name != column.Name) {
			return sqlerr.Unsupported("changing the owner of the sequence of a serial or identity column")
		}
		if err := applySequenceOptions(column, action.Identity.SequenceOptions, false); err != nil {
			return err
		}
	default:
		return sqlerr.Unsupported("ALTER ... %s on the sequence of a serial or identity column", action.Kind)
	}
	return e.updateSequences(entry)
}

// releaseSequence makes a relation of the sequence of a serial column that loses its default.
func (e *Editor) releaseSequence(entry *catalog.Entry, column *catalog.Column) error {
	counter := catalog.Column{Name: "last_value", Type: column.Type, Sequence: column.Sequence}
	if err := applySequenceOptions(&counter, sqlparse.SequenceOptions{}, true); err != nil {
		return err
	}
	sequence := &catalog.Entry{
		ID: e.Catalog.NextID(), Schema: entry.Schema, Name: entry.SequenceName(*column), Kind: catalog.SequenceKind,
		Columns: []catalog.Column{counter}, Owner: &catalog.ColumnID{Entry: entry.ID, Slot: column.Slot},
	}
	column.Sequence, column.SequenceName, column.Serial = nil, "", false
	return e.putSequence(sequence)
}
