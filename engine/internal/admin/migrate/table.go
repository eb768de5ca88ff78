package migrate

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// describe returns the entry that a statement would create if there were none of its name.
func (m *migration) describe(node sqlparse.Statement, name sqlparse.ObjectName) (*catalog.Entry, error) {
	scratch, qualified := *m.Editor, m.qualify(name)
	scratch.Snapshot = m.Remove(m.existing(name).ID)
	if err := scratch.Describe(node); err != nil {
		return nil, err
	}
	return scratch.Catalog.Named(qualified.schema, qualified.name), nil
}

func (m *migration) alterTable(old *catalog.Entry, node *sqlparse.CreateTable) error {
	if old.Partition != nil {
		return errRepartition(old)
	}
	declared, err := m.describe(node, node.Name)
	if err == nil && !samePartitionKey(old, declared) {
		return errRepartition(old)
	} else if err == nil && len(node.Likes) > 0 {
		return keepCopy(old, declared)
	}
	if err == nil {
		node, err = withKeptTypes(node, old, declared)
	}
	if err != nil {
		return err
	}
	wanted, err := m.describe(node, node.Name)
	if err != nil {
		return err
	}
	stale, missing := compareConstraints(old, wanted, node.Constraints)
	for _, name := range slices.DeleteFunc(stale, func(name string) bool { return listsLabels(name, old, declared) }) {
		if err := m.dropConstraint(old, name); err != nil {
			return err
		}
	}
	// A generated column may read one that comes after it.
	for _, isGenerated := range []bool{false, true} {
		for i, column := range wanted.Columns {
			if (column.Generated != nil) != isGenerated {
				continue
			}
			if err := m.declareColumn(m.Catalog.Entry(old.ID), wanted, column, &node.Columns[i]); err != nil {
				return sqlerr.Locate(err, node.Columns[i].Pos())
			}
		}
	}
	for _, column := range old.Columns {
		if wanted.Position(column.Name) < 0 {
			m.surplus = append(m.surplus, surplusColumn{old.ID, column})
		}
	}
	for _, constraint := range missing {
		if constraint.Kind == sqlparse.ForeignKey && !m.isWriter {
			return ErrNeedsLock // the parent could lose rows meanwhile
		}
		add := sqlparse.AlterAction{Place: constraint.Place, Kind: sqlparse.AddConstraint, Constraints: []sqlparse.Constraint{constraint.Constraint}}
		if err := m.alter("add constraint", constraint.usualName, old, add); err != nil {
			return err
		}
	}
	return m.alterTableOptions(old, wanted, node.Options)
}

func (m *migration) dropConstraint(entry *catalog.Entry, name string) error {
	return m.alter("drop constraint", name, entry, sqlparse.AlterAction{Kind: sqlparse.DropConstraint, Name: sqlparse.Ident{Name: name}})
}

func (m *migration) alterColumn(action string, entry *catalog.Entry, column string, change sqlparse.AlterAction) error {
	change.Name.Name = column
	return m.alter(action, entry.DisplayName()+"."+column, entry, change)
}

func (m *migration) declareColumn(entry, layout *catalog.Entry, wanted catalog.Column, definition *sqlparse.ColumnDef) (err error) {
	change := func(action string, kind sqlparse.AlterKind) {
		if err == nil {
			err = m.alterColumn(action, entry, wanted.Name, sqlparse.AlterAction{Kind: kind, Column: definition, Default: definition.Default})
		}
	}
	at := entry.Position(wanted.Name)
	if at < 0 {
		if !m.isWriter && (wanted.Sequence != nil || wanted.Fallback() != nil && expr.IsVolatile(wanted.Fallback())) {
			return ErrNeedsLock
		}
		change("add column", sqlparse.AddColumn)
		return err
	}
	old := entry.Columns[at]
	const byHand = "add a column of another name, fill it, and then remove this one"
	if old.Type != wanted.Type || old.DomainName() != wanted.DomainName() {
		if err := m.changeType(entry, old, wanted, definition); err != nil {
			return err
		}
		entry = m.Catalog.Entry(entry.ID)
		old = entry.Columns[at]
	}
	altered := old
	altered.Slot, altered.NotNull, altered.Default, altered.DefaultSource = wanted.Slot, wanted.NotNull, wanted.Default, wanted.DefaultSource
	altered.SequenceName, altered.Serial, altered.Comment, altered.Domain = wanted.SequenceName, wanted.Serial, wanted.Comment, wanted.Domain
	if old.Generated.Moved(slotsIn(layout, entry)).Computes(wanted.Generated) {
		altered.Generated = wanted.Generated
	}
	if updatesAsBefore(old, wanted) {
		altered.OnUpdate, altered.OnUpdateSource = wanted.OnUpdate, wanted.OnUpdateSource
	}
	if !storesAlike(altered, wanted) {
		return sqlerr.WithHint(sqlerr.Unsupported("changing how column %q of %s generates its values", old.Name, entry), byHand)
	}
	switch {
	case storesAlike(old.Default, wanted.Default):
	case wanted.Default == nil:
		change("drop default", sqlparse.DropDefault)
	default:
		change("set default", sqlparse.SetDefault)
	}
	switch {
	case wanted.NotNull && !old.NotNull:
		change("set not null", sqlparse.SetNotNull)
	case old.NotNull && !wanted.NotNull:
		change("drop not null", sqlparse.DropNotNull)
	}
	return err
}

// storesAlike compares values as the catalog stores them, which is all that survives a restart.
func storesAlike(a, b any) bool {
	left, leftErr := json.Marshal(a)
	right, rightErr := json.Marshal(b)
	return leftErr == nil && rightErr == nil && bytes.Equal(left, right)
}

// constraint is a key, a check or a foreign key, apart from where its columns are stored.
type constraint struct {
	name    string
	meaning struct {
		Primary   bool
		Columns   []string
		Include   []string
		Condition *expr.Expr
		Reference catalog.ForeignKey
	}
}

// slotsIn returns a function that gives a column of an entry the slot that its name has in layout, or -1.
func slotsIn(layout, entry *catalog.Entry) func(slot int) int {
	return func(slot int) int { return layout.Position(entry.Columns[entry.PositionOfSlot(slot)].Name) }
}

// constraintsOf lists the constraints of each kind, over the slots that their columns have in layout.
func constraintsOf(entry, layout *catalog.Entry) (keys, checks, references []constraint) {
	for _, index := range entry.Indexes {
		if index.Constraint {
			key := constraint{name: index.Name}
			key.meaning.Primary, key.meaning.Columns = index.Primary, entry.NamesOfSlots(index.Slots)
			key.meaning.Include = entry.NamesOfSlots(index.Include)
			keys = append(keys, key)
		}
	}
	for _, stored := range entry.Checks {
		check := constraint{name: stored.Name}
		check.meaning.Condition = expr.Remap(stored.Condition, slotsIn(layout, entry))
		checks = append(checks, check)
	}
	for _, stored := range entry.ForeignKeys {
		reference, key := constraint{name: stored.Name}, stored.Moved(slotsIn(layout, entry))
		key.Name, key.NotValid, key.Comment = "", false, ""
		reference.meaning.Reference = key
		references = append(references, reference)
	}
	return keys, checks, references
}

type missingConstraint struct {
	sqlparse.Constraint
	// usualName is the name that it has in a new table.
	usualName string
}

// compareConstraints returns the names of the constraints that old must lose, and the declared ones that it lacks.
func compareConstraints(old, wanted *catalog.Entry, declared []sqlparse.Constraint) (stale []string, missing []missingConstraint) {
	oldKeys, oldChecks, oldReferences := constraintsOf(old, wanted)
	unmatched := slices.Concat(oldReferences, oldKeys, oldChecks)
	keys, checks, references := constraintsOf(wanted, wanted)
	for _, node := range declared {
		list := &keys
		switch node.Kind {
		case sqlparse.ForeignKey:
			list = &references
		case sqlparse.Check:
			list = &checks
		}
		next := (*list)[0]
		*list = (*list)[1:]
		at := slices.IndexFunc(unmatched, func(c constraint) bool {
			return (node.Name == "" || node.Name == c.name) && storesAlike(c.meaning, next.meaning)
		})
		if at < 0 {
			missing = append(missing, missingConstraint{node, next.name})
		} else {
			unmatched = slices.Delete(unmatched, at, at+1)
		}
	}
	// A foreign key may refer to a new key of its own table.
	isKey := func(c missingConstraint) bool { return c.Kind != sqlparse.ForeignKey }
	missing = append(slices.DeleteFunc(slices.Clone(missing), func(c missingConstraint) bool { return !isKey(c) }), slices.DeleteFunc(missing, isKey)...)
	for _, c := range unmatched {
		stale = append(stale, c.name)
	}
	return stale, missing
}
