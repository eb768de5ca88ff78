package ddl

import (
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// No change to an enum touches a stored value, which is its label's position. Two things can still go stale.
// A dynamic table may have computed something from the labels, such as their text, and is then rebuilt. And
// queries, checks and defaults are kept as SQL text, for dumps and for planning again. Whether a literal in
// one is a label cannot be told from the text, so a renaming that may affect one is refused.

func (e *Editor) alterEnum(node *sqlparse.Alter) error {
	enum, err := e.findEnum(node.Name, false)
	if err != nil {
		return err
	}
	switch action := node.Actions[0]; action.Kind {
	case sqlparse.RenameTo:
		return e.moveEnum(action.NewName, enum, enum.Schema, action.NewName.Name)
	case sqlparse.SetSchema:
		schema, err := e.schemaForType(sqlparse.ObjectName{Place: action.NewName.Place, Schema: action.NewName.Name})
		if err != nil || schema == enum.Schema {
			return err
		}
		return e.moveEnum(action.NewName, enum, schema, enum.Name)
	case sqlparse.RenameValue:
		return e.renameLabel(*enum, action)
	default:
		return e.addLabel(*enum, action)
	}
}

func findLabel(enum *catalog.Enum, label sqlparse.Ident) (int, error) {
	at := enum.LabelIndex(label.Name)
	if at < 0 {
		return 0, errorAt(label, sqlerr.InvalidParameterValue, "%q is not an existing enum label", label.Name)
	}
	return at, nil
}

func checkNewLabel(enum *catalog.Enum, label sqlparse.Ident) error {
	if enum.LabelIndex(label.Name) >= 0 {
		return errorAt(label, sqlerr.DuplicateObject, "enum label %q already exists", label.Name)
	}
	return checkLabel(label)
}

func (e *Editor) addLabel(enum catalog.Enum, action sqlparse.AlterAction) (err error) {
	label := action.NewName
	if action.IfNotExists && enum.LabelIndex(label.Name) >= 0 {
		return nil
	}
	if err := checkNewLabel(&enum, label); err != nil {
		return err
	}
	at := len(enum.Labels)
	if action.Kind != sqlparse.AddValue {
		if at, err = findLabel(&enum, action.Name); err != nil {
			return err
		}
	}
	if action.Kind == sqlparse.AddValueAfter {
		at++
	}
	labels, fits := sqltype.InsertLabel(enum.Labels, at, label.Name)
	if !fits {
		err := errorAt(label, sqlerr.LimitExceeded, "too many labels have been added at this place in %s", &enum)
		return sqlerr.WithHint(err, "dump and restore the database to make room")
	}
	enum.Labels = labels
	return e.relabel(action, enum, expr.ListsLabels)
}

func (e *Editor) renameLabel(enum catalog.Enum, action sqlparse.AlterAction) error {
	at, err := findLabel(&enum, action.Name)
	if err != nil {
		return err
	}
	if err := checkNewLabel(&enum, action.NewName); err != nil {
		return err
	}
	spellsLabel := func(literal string) bool {
		elements := vector.New(vector.ArrayOf(vector.Text), 0)
		if sqltype.Parse(elements, literal, nil) != nil {
			return literal == action.Name.Name
		}
		texts := elements.Elements(0)
		return literal == action.Name.Name || slices.ContainsFunc(vector.Sequence(texts.Len()), func(i int32) bool {
			return texts.Text(int(i)) == action.Name.Name
		})
	}
	err = e.refuseSpelled(action, &enum, "a label", func(_ *catalog.Entry, literals, _ []string) bool {
		return slices.ContainsFunc(literals, spellsLabel)
	})
	if err != nil {
		return err
	}
	enum.Labels = slices.Clone(enum.Labels)
	enum.Labels[at].Text = action.NewName.Name
	if err := e.relabel(action, enum, expr.SpellsLabels); err != nil {
		return err
	}
	return e.respellDefaults(enum.ID)
}

// relabel stores an enum's new labels, and rebuilds the dynamic tables that have an expression which notices.
func (e *Editor) relabel(node sqlparse.Node, enum catalog.Enum, notices func(*expr.Expr, uint64) bool) error {
	if err := e.putEnum(enum); err != nil {
		return err
	}
	stale := slices.DeleteFunc(slices.Clone(e.Catalog.DynamicTables()), func(entry *catalog.Entry) bool {
		return !entry.Dynamic.Plan.Any(func(n *plan.Node) bool {
			return slices.ContainsFunc(n.Expressions(), func(value *expr.Expr) bool { return notices(value, enum.ID) })
		})
	})
	for _, entry := range stale {
		if e.IsPrimaryData(entry) {
			return errorAt(node, sqlerr.ObjectNotInPrerequisiteState,
				"the change would rebuild %s, which computes with the labels of %s and holds the only copy of its state",
				entry, &enum)
		}
	}
	for _, entry := range stale {
		if err := e.replan(e.Catalog.Entry(entry.ID), installing{}); err != nil {
			return err
		}
	}
	return nil
}

// moveEnum gives an enum another name or another schema.
func (e *Editor) moveEnum(node sqlparse.Node, enum *catalog.Enum, schema, name string) error {
	if e.isTypeName(schema, name) {
		return errTypeExists(node, name)
	}
	err := e.refuseSpelled(node, enum, "the name", func(entry *catalog.Entry, _, words []string) bool {
		if entry.Kind == catalog.Table {
			return slices.Contains(words, enum.Name) && (name != enum.Name || slices.Contains(words, enum.Schema))
		}
		return slices.ContainsFunc(entry.TypeBindings, func(b catalog.TypeBinding) bool {
			return b.ID == enum.ID && b.Name != name
		})
	})
	if err != nil {
		return err
	}
	moved := *enum
	moved.Schema, moved.Name = schema, name
	if err := e.putEnum(moved); err != nil {
		return err
	}
	return e.respellDefaults(enum.ID)
}

// refuseSpelled fails if the stored SQL of something that uses an enum spells what is to change.
func (e *Editor) refuseSpelled(
	node sqlparse.Node, enum *catalog.Enum, what string, spells func(entry *catalog.Entry, literals, words []string) bool,
) error {
	for _, entry := range e.Catalog.TypeDependants(enum.ID) {
		for _, text := range textsUsing(entry, enum.ID) {
			literals, words, err := sqlparse.Terms(text)
			if err != nil {
				return err
			}
			if spells(entry, literals, words) {
				err := sqlerr.Unsupported("changing %s of %s while the definition of %s spells it", what, enum, entry)
				return sqlerr.At(sqlerr.WithHint(err, "drop that query, check or default, and create it again"), node.Pos())
			}
		}
	}
	return nil
}

// textsUsing lists the SQL in an entry that uses the user's type with an id, less the defaults that can be respelled.
func textsUsing(entry *catalog.Entry, id uint64) []string {
	texts := []string{entry.Query}
	for _, column := range entry.Columns {
		if expr.HasUserType(column.Default, id) && column.Default.Op != expr.OpConst {
			texts = append(texts, column.DefaultSource.Text)
		}
		if expr.HasUserType(column.OnUpdate, id) {
			texts = append(texts, column.OnUpdateSource.Text)
		}
	}
	for _, check := range entry.Checks {
		if expr.HasUserType(check.Condition, id) {
			texts = append(texts, check.Source.Text)
		}
	}
	for _, formula := range entry.Formulas() {
		if formula.HasUserType(id) {
			texts = append(texts, formula.Source.Text)
		}
	}
	return texts
}

// respellDefaults writes the constant defaults of a user's type as bare literals with today's labels.
func (e *Editor) respellDefaults(id uint64) error {
	for _, entry := range e.Catalog.TypeDependants(id) {
		if e.Catalog.Storing(entry).Kind != catalog.Table {
			continue
		}
		entry = entry.Clone()
		for i, column := range entry.Columns {
			if expr.HasUserType(column.Default, id) && column.Default.Op == expr.OpConst {
				entry.Columns[i].DefaultSource.Text = expr.Format(column.Default, nil)
			}
		}
		if err := e.update(entry); err != nil {
			return err
		}
	}
	return nil
}
