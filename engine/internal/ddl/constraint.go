package ddl

import (
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/resolve"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/expr/builtin"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

func checkNamed(entry *catalog.Entry, name string) int {
	return slices.IndexFunc(entry.Checks, func(check catalog.Check) bool { return check.Name == name })
}

func indexNamed(entry *catalog.Entry, name string) int {
	return slices.IndexFunc(entry.Indexes, func(index catalog.Index) bool { return index.Name == name })
}

func hasConstraint(entry *catalog.Entry, name string) bool {
	at := indexNamed(entry, name)
	return checkNamed(entry, name) >= 0 || entry.ForeignKeyNamed(name) >= 0 || at >= 0 && entry.Indexes[at].Constraint
}

// addConstraint records a constraint without looking at the rows.
func (e *Editor) addConstraint(entry *catalog.Entry, constraint sqlparse.Constraint) error {
	if hasConstraint(entry, constraint.Name) {
		return errorAt(constraint, sqlerr.DuplicateObject, "constraint %q for relation %q already exists", constraint.Name, entry.Name)
	}
	switch constraint.Kind {
	case sqlparse.Check:
		return e.addCheck(entry, constraint)
	case sqlparse.ForeignKey:
		return e.addForeignKey(entry, constraint)
	}
	positions, err := entry.Positions(constraint.Columns)
	if err != nil {
		return err
	}
	index := catalog.Index{Name: constraint.Name, Slots: vector.Pick(entry.Slots(), positions), Unique: true, Constraint: true}
	if constraint.Kind == sqlparse.Unique {
		return e.addIndex(constraint, entry, index, strings.Join(sqlparse.Names(constraint.Columns), "_")+"_key")
	}
	if slices.ContainsFunc(entry.Indexes, func(other catalog.Index) bool { return other.Primary }) {
		return errorAt(constraint, sqlerr.InvalidTableDefinition, "multiple primary keys for table %q are not allowed", entry.Name)
	}
	for _, position := range positions {
		entry.Columns[position].NotNull = true
	}
	index.Primary = true
	return e.addIndex(constraint, entry, index, "pkey")
}

// addIndex records an index. Without a name it gets the table's, then suffix.
func (e *Editor) addIndex(node sqlparse.Node, entry *catalog.Entry, index catalog.Index, suffix string) error {
	isTaken := func(name string) bool {
		owner, _ := e.Catalog.IndexOwner(entry.Schema, name)
		return name == entry.Name || indexNamed(entry, name) >= 0 ||
			owner != nil && owner.ID != entry.ID || e.Catalog.Named(entry.Schema, name) != nil
	}
	if index.Name == "" {
		index.Name = unusedName(entry.Name+"_"+suffix, isTaken)
	} else if isTaken(index.Name) {
		return errNameTaken(node, index.Name)
	}
	entry.Indexes = append(entry.Indexes, index)
	return nil
}

// bindCheck returns a condition over the slots of a table.
func (e *Editor) bindCheck(entry *catalog.Entry, parsed sqlparse.Expr) (*expr.Expr, error) {
	// Without an id it is described with no statistics, which its new columns do not have yet.
	unstored := *entry
	unstored.ID = 0
	relation, err := resolve.Describe(e.Snapshot, &unstored)
	if err != nil {
		return nil, err
	}
	condition, err := e.planner(e.resolver()).Condition(parsed, relation, "CHECK")
	if err != nil {
		return nil, err
	}
	return expr.Remap(condition, func(position int) int { return entry.Columns[position].Slot }), nil
}

func (e *Editor) addCheck(entry *catalog.Entry, constraint sqlparse.Constraint) error {
	condition, err := e.bindCheck(entry, constraint.Check.Expr)
	if err != nil {
		return err
	}
	check := catalog.Check{
		Name: constraint.Name, Condition: condition, Revision: builtin.LatestRevision(),
		Source: e.sourceOf(constraint.Check), Slots: map[string]int{},
	}
	sqlparse.Walk(constraint.Check.Expr, func(part sqlparse.Expr) bool {
		if ref, ok := part.(*sqlparse.ColumnRef); ok && entry.Position(ref.Name) >= 0 {
			check.Slots[ref.Name] = entry.Columns[entry.Position(ref.Name)].Slot
		}
		return true
	})
	if check.Name == "" {
		base := entry.Name
		if read := expr.Columns(condition); len(read) == 1 {
			base += "_" + entry.NamesOfSlots(read)[0]
		}
		check.Name = unusedName(base+"_check", func(name string) bool { return hasConstraint(entry, name) })
	}
	entry.Checks = append(entry.Checks, check)
	return nil
}

func (e *Editor) sourceOf(source *sqlparse.SourceExpr) catalog.Source {
	return catalog.Source{Text: source.Text, Zone: e.Settings.ZoneName}
}

func (e *Editor) createIndex(node *sqlparse.CreateIndex) error {
	entry, err := e.resolver().Find(node.Table)
	if err != nil {
		return err
	}
	if entry.Kind != catalog.Table && entry.Kind != catalog.DynamicTable {
		return errorAt(node.Table, sqlerr.WrongObjectType, "cannot create an index on %s", entry)
	}
	if node.IfNotExists && e.isTaken(entry.Schema, node.Name) {
		return nil
	}
	index := catalog.Index{Name: node.Name, Unique: node.Unique}
	for _, name := range node.Columns {
		position, err := entry.Locate(name)
		if err != nil {
			return err
		}
		if slot := entry.Columns[position].Slot; !slices.Contains(index.Slots, slot) {
			index.Slots = append(index.Slots, slot)
		}
	}
	entry = entry.Clone()
	if err := e.addIndex(node, entry, index, strings.Join(sqlparse.Names(node.Columns), "_")+"_idx"); err != nil {
		return err
	}
	if entry.Dynamic != nil {
		if err := e.catchUp(entry); err != nil {
			return err
		}
	}
	return e.update(entry)
}

// findIndex returns the entry that has an index and its position there, or nil.
func (e *Editor) findIndex(name sqlparse.ObjectName, ifExists bool) (*catalog.Entry, int, error) {
	for _, schema := range e.Namespace.Schemas(name.Schema) {
		if owner, at := e.Catalog.IndexOwner(schema, name.Name); owner != nil {
			return owner, at, nil
		}
		if entry := e.Catalog.Named(schema, name.Name); entry != nil {
			return nil, 0, errorAt(name, sqlerr.WrongObjectType, "%q is not an index", name.Name)
		}
	}
	if ifExists {
		return nil, 0, nil
	}
	return nil, 0, errorAt(name, sqlerr.UndefinedObject, "index %q does not exist", name.String())
}

func (e *Editor) dropIndex(name sqlparse.ObjectName, ifExists bool) error {
	owner, at, err := e.findIndex(name, ifExists)
	if owner == nil {
		return err
	}
	if owner.Indexes[at].Constraint {
		err := errorAt(name, sqlerr.DependentObjectsExist, "cannot drop index %s because a constraint on %s requires it", owner.Qualify(name.Name), owner)
		return sqlerr.WithHint(err, "use ALTER TABLE %s DROP CONSTRAINT %s", owner.SQLName(), sqlparse.QuoteIdent(name.Name))
	}
	changed := owner.Clone()
	changed.Indexes = slices.Delete(changed.Indexes, at, at+1)
	if err := e.update(changed); err != nil {
		return err
	}
	return e.keepPromises(owner, installing{})
}

func dropConstraint(entry *catalog.Entry, action sqlparse.AlterAction) error {
	name := action.Name.Name
	switch at := checkNamed(entry, name); {
	case at >= 0:
		entry.Checks = slices.Delete(entry.Checks, at, at+1)
	case entry.ForeignKeyNamed(name) >= 0:
		at = entry.ForeignKeyNamed(name)
		entry.ForeignKeys = slices.Delete(entry.ForeignKeys, at, at+1)
	case hasConstraint(entry, name):
		at = indexNamed(entry, name)
		entry.Indexes = slices.Delete(entry.Indexes, at, at+1)
	case !action.IfExists:
		return errorAt(action.Name, sqlerr.UndefinedObject, "constraint %q of relation %q does not exist", name, entry.Name)
	}
	return nil
}
