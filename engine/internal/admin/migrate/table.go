package migrate

import (
	"bytes"
	"encoding/json"
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
	"github.com/deltaloom/deltaloom/state"
)

// describeTable returns the entry that a statement would create in an empty database.
func (m *migration) describeTable(node *sqlparse.CreateTable) (*catalog.Entry, error) {
	scratch, name := *m.Editor, m.qualify(node.Name)
	empty := catalog.Snapshot{Root: new(state.Root)}
	var err error
	if empty.Catalog, err = catalog.Load(empty.Root, m.Functions); err != nil {
		return nil, err
	}
	scratch.Snapshot = empty.WithSchema(name.schema, true).WithSchemaCollation(name.schema, m.Catalog.SchemaCollation(name.schema)).
		WithEnumsOf(m.Catalog)
	if err := scratch.Run(node); err != nil {
		return nil, err
	}
	return scratch.Catalog.Named(name.schema, name.name), nil
}

func (m *migration) alterTable(old *catalog.Entry, node *sqlparse.CreateTable) error {
	declared, err := m.describeTable(node)
	if err == nil {
		node, err = withKeptTypes(node, old, declared)
	}
	if err != nil {
		return err
	}
	wanted, err := m.describeTable(node)
	if err != nil {
		return err
	}
	stale, missing := compareConstraints(old, wanted, node.Constraints)
	for _, name := range slices.DeleteFunc(stale, func(name string) bool { return listsLabels(name, old, declared) }) {
		drop := sqlparse.AlterAction{Kind: sqlparse.DropConstraint, Name: sqlparse.Ident{Name: name}}
		if err := m.alter("drop constraint", name, old, drop); err != nil {
			return err
		}
	}
	for i := range node.Columns {
		if err := m.declareColumn(old, wanted.Columns[i], &node.Columns[i]); err != nil {
			return sqlerr.Locate(err, node.Columns[i].Pos())
		}
	}
	for _, column := range old.Columns {
		if wanted.Position(column.Name) < 0 {
			m.surplus = append(m.surplus, surplusColumn{old.ID, column})
		}
	}
	for _, constraint := range missing {
		add := sqlparse.AlterAction{Place: constraint.Place, Kind: sqlparse.AddConstraint, Constraints: []sqlparse.Constraint{constraint.Constraint}}
		if err := m.alter("add constraint", constraint.usualName, old, add); err != nil {
			return err
		}
	}
	return m.alterTableOptions(old, wanted, node.Options)
}

func (m *migration) alterColumn(action string, entry *catalog.Entry, column string, change sqlparse.AlterAction) error {
	change.Name.Name = column
	return m.alter(action, entry.DisplayName()+"."+column, entry, change)
}

func (m *migration) declareColumn(entry *catalog.Entry, wanted catalog.Column, definition *sqlparse.ColumnDef) (err error) {
	change := func(action string, kind sqlparse.AlterKind) {
		if err == nil {
			err = m.alterColumn(action, entry, wanted.Name, sqlparse.AlterAction{Kind: kind, Column: definition, Default: definition.Default})
		}
	}
	at := entry.Position(wanted.Name)
	if at < 0 {
		if !m.isWriter && (wanted.Sequence != nil || wanted.Default != nil && expr.IsVolatile(wanted.Default)) {
			return ErrNeedsLock
		}
		change("add column", sqlparse.AddColumn)
		return err
	}
	old := entry.Columns[at]
	const byHand = "add a column of another name, fill it, and then remove this one"
	if old.Type != wanted.Type {
		from, to := old.Type.Declaration(), wanted.Type.Declaration()
		return sqlerr.WithHint(sqlerr.Unsupported("changing column %q of %s from %s to %s", old.Name, entry, from, to), byHand)
	}
	altered := old
	altered.Slot, altered.NotNull, altered.Default, altered.DefaultSource = wanted.Slot, wanted.NotNull, wanted.Default, wanted.DefaultSource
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

// constraint is a key or a check, apart from where its columns are stored.
type constraint struct {
	name    string
	meaning struct {
		Primary   bool
		Columns   []string
		Condition *expr.Expr
	}
}

// constraintsOf lists the keys and the checks. A condition reads the positions that its columns have in layout.
func constraintsOf(entry, layout *catalog.Entry) (keys, checks []constraint) {
	for _, index := range entry.Indexes {
		if index.Constraint {
			key := constraint{name: index.Name}
			key.meaning.Primary, key.meaning.Columns = index.Primary, entry.NamesOfSlots(index.Slots)
			keys = append(keys, key)
		}
	}
	for _, stored := range entry.Checks {
		check := constraint{name: stored.Name}
		check.meaning.Condition = expr.Remap(stored.Condition, func(slot int) int {
			return layout.Position(entry.Columns[entry.PositionOfSlot(slot)].Name)
		})
		checks = append(checks, check)
	}
	return keys, checks
}

type missingConstraint struct {
	sqlparse.Constraint
	// usualName is the name that it has in a new table.
	usualName string
}

// compareConstraints returns the names of the constraints that old must lose, and the declared ones that it lacks.
func compareConstraints(old, wanted *catalog.Entry, declared []sqlparse.Constraint) (stale []string, missing []missingConstraint) {
	oldKeys, oldChecks := constraintsOf(old, wanted)
	unmatched := append(oldKeys, oldChecks...)
	keys, checks := constraintsOf(wanted, wanted)
	for _, node := range declared {
		list := &keys
		switch node.Kind {
		case sqlparse.ForeignKey:
			continue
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
	for _, c := range unmatched {
		stale = append(stale, c.name)
	}
	return stale, missing
}
