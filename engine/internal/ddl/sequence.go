package ddl

import (
	"cmp"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/planner"
	"github.com/deltaloom/deltaloom/sqlparse"
	"github.com/deltaloom/deltaloom/state"
)

func (e *Editor) createSequence(node *sqlparse.CreateSequence) error {
	entry, err := e.newEntry(catalog.SequenceKind, node.Name, node.Temporary, node.IfNotExists)
	if entry == nil {
		return err
	}
	entry.Columns = []catalog.Column{{Name: "last_value", Type: vector.Int8.Type()}}
	if err := e.describeSequence(entry, node.SequenceOptions); err != nil {
		return sqlerr.Locate(err, node.Pos())
	}
	return e.putSequence(entry)
}

// putSequence stores a new sequence. Its empty table lets commits log its progress as they do a table's.
func (e *Editor) putSequence(entry *catalog.Entry) error {
	return e.put(entry, state.Object{Table: e.Store.NewTable(nil), Progress: entry.SequenceProgress()})
}

func (e *Editor) alterSequence(entry *catalog.Entry, options sqlparse.SequenceOptions) error {
	if err := e.describeSequence(entry, options); err != nil {
		return err
	}
	return e.updateSequences(entry)
}

// updateSequences is update for an entry whose sequences have been replaced.
func (e *Editor) updateSequences(entry *catalog.Entry) error {
	object := *e.Root.Object(entry.ID)
	object.Progress = entry.SequenceProgress()
	return e.put(entry, object)
}

func (e *Editor) describeSequence(entry *catalog.Entry, options sqlparse.SequenceOptions) error {
	column := &entry.Columns[0]
	if options.Type != nil {
		t, err := e.resolver().Type(options.Type.Name, options.Type.Modifiers)
		if err != nil {
			return err
		} else if !t.Kind.IsInteger() || options.Type.Array {
			return errorAt(options.Type, sqlerr.InvalidParameterValue, "sequence type must be smallint, integer, or bigint")
		}
		// A bound that was the old type's becomes the new one's.
		if most := catalog.Largest(column.Type.Kind); column.Sequence != nil {
			options.NoMin = options.NoMin || column.Limits().Min == -most-1
			options.NoMax = options.NoMax || column.Limits().Max == most
		}
		column.Type = t
	}
	if err := applySequenceOptions(column, options, true); err != nil {
		return err
	}
	return e.setOwner(entry, options.OwnedBy)
}

func (e *Editor) setOwner(sequence *catalog.Entry, owner *sqlparse.ColumnName) error {
	if owner == nil {
		return nil
	} else if owner.Column.Name == "" {
		sequence.Owner = nil
		return nil
	}
	table, err := e.find(owner.Table, sqlparse.TableObject, false)
	if err != nil {
		return err
	}
	position, err := table.Locate(owner.Column)
	if err != nil {
		return err
	} else if table.Schema != sequence.Schema {
		return errorAt(owner.Table, sqlerr.ObjectNotInPrerequisiteState, "sequence must be in same schema as table it is linked to")
	}
	sequence.Owner = &catalog.ColumnID{Entry: table.ID, Slot: table.Columns[position].Slot}
	return nil
}

// applySequenceOptions gives a column a new Sequence, which goes on from any that it has. Unless
// it isBounded or is given bounds, it may use all of its type, and so can start anywhere.
func applySequenceOptions(column *catalog.Column, options sqlparse.SequenceOptions, isBounded bool) error {
	old, s := column.Sequence, &catalog.Sequence{Kind: planner.IdentityByDefault, Increment: 1}
	if old != nil {
		s.Kind, s.Start, s.Increment, s.Bounds = old.Kind, old.Start, old.Increment, old.Bounds
	}
	s.Increment = *cmp.Or(options.Increment, &s.Increment)
	if s.Increment == 0 {
		return sqlerr.New(sqlerr.InvalidParameterValue, "INCREMENT must not be zero")
	}
	bounds, err := boundsOf(s, column.Type, options)
	if err != nil {
		return err
	}
	if isBounded || s.Bounds != nil || options.Min != nil || options.Max != nil || bounds.Cycle {
		s.Bounds = &bounds
	}
	switch {
	case options.Start != nil:
		s.Start = *options.Start
	case old == nil && s.Increment > 0:
		s.Start = bounds.Min
	case old == nil:
		s.Start = bounds.Max
	}
	if options.Restart {
		s.Set(*cmp.Or(options.RestartWith, &s.Start), false)
	} else if old != nil {
		s.Set(old.State())
	}
	current, _ := s.State()
	if s.Bounds != nil && (min(s.Start, current) < bounds.Min || max(s.Start, current) > bounds.Max) {
		return sqlerr.New(sqlerr.InvalidParameterValue, "the start (%d) and the current value (%d) of a sequence must be from %d to %d",
			s.Start, current, bounds.Min, bounds.Max)
	}
	column.Sequence = s
	return nil
}

func boundsOf(s *catalog.Sequence, t vector.Type, options sqlparse.SequenceOptions) (catalog.Bounds, error) {
	most := catalog.Largest(t.Kind)
	usual := catalog.Bounds{Min: 1, Max: most}
	if s.Increment < 0 {
		usual = catalog.Bounds{Min: -most - 1, Max: -1}
	}
	bounds := *cmp.Or(s.Bounds, &usual)
	if options.NoMin {
		bounds.Min = usual.Min
	}
	if options.NoMax {
		bounds.Max = usual.Max
	}
	bounds = catalog.Bounds{
		Min: *cmp.Or(options.Min, &bounds.Min), Max: *cmp.Or(options.Max, &bounds.Max), Cycle: *cmp.Or(options.Cycle, &bounds.Cycle),
	}
	switch {
	case bounds.Max > most || bounds.Min < -most-1:
		return bounds, sqlerr.New(sqlerr.InvalidParameterValue, "MINVALUE or MAXVALUE is out of range for sequence data type %s", t)
	case bounds.Min >= bounds.Max:
		return bounds, sqlerr.New(sqlerr.InvalidParameterValue, "MINVALUE (%d) must be less than MAXVALUE (%d)", bounds.Min, bounds.Max)
	}
	return bounds, nil
}

// followSequences moves and drops sequences with their owners, and then deals with the defaults that use them.
func (e *Editor) followSequences(before *catalog.Catalog, cascade bool) error {
	for _, entry := range e.Catalog.Entries() {
		if entry.Owner == nil {
			continue
		}
		owner, _ := e.Catalog.Column(*entry.Owner)
		if owner == nil {
			e.remove([]*catalog.Entry{entry})
		} else if err := e.followOwner(entry, owner); err != nil {
			return err
		}
	}
	for _, entry := range e.Catalog.Entries() {
		for position := range entry.Columns {
			if entry.Columns[position].Default == nil {
				continue
			}
			if err := e.followDefault(before, e.Catalog.Entry(entry.ID), position, cascade); err != nil {
				return err
			}
		}
	}
	return nil
}

func (e *Editor) followOwner(sequence, owner *catalog.Entry) error {
	if owner.Schema == sequence.Schema {
		return nil
	}
	return e.setSchema(sequence.Clone(), sqlparse.Ident{Name: owner.Schema})
}
