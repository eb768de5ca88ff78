package migrate

import (
	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

func (m *migration) declareEnum(node *sqlparse.CreateEnum) (err error) {
	name := m.qualify(node.Name)
	if old := m.Catalog.EnumNamed(name.schema, name.name); old != nil {
		err = m.addLabels(old, node)
	} else {
		err = m.do("create type", sqlparse.DisplayName(name.schema, name.name), node)
	}
	if err != nil {
		return err
	}
	enum := *m.Catalog.EnumNamed(name.schema, name.name)
	for _, user := range m.Catalog.TypeDependants(enum.ID) {
		if position, isInSchema := m.order[nameOf(user)]; isInSchema && position < m.current {
			return sqlerr.New(sqlerr.UndefinedObject, "%s is used before the schema declares it", &enum)
		}
	}
	if !enum.Declared {
		enum.Declared = true
		m.Snapshot, err = m.PutEnum(enum, m.Functions)
	}
	return err
}

// addLabels gives an enum the declared labels that it lacks. Those that it has must all be declared, in their order.
func (m *migration) addLabels(old *catalog.Enum, node *sqlparse.CreateEnum) error {
	var additions []sqlparse.AlterAction
	rest := old.Labels
	for _, label := range node.Labels {
		switch {
		case len(rest) == 0:
			additions = append(additions, sqlparse.AlterAction{Kind: sqlparse.AddValue, NewName: label})
		case rest[0].Text == label.Name:
			rest = rest[1:]
		case old.LabelIndex(label.Name) >= 0:
			return errLabelLost(old, rest[0].Text)
		default:
			next := sqlparse.Ident{Name: rest[0].Text}
			additions = append(additions, sqlparse.AlterAction{Kind: sqlparse.AddValueBefore, NewName: label, Name: next})
		}
	}
	if len(rest) > 0 {
		return errLabelLost(old, rest[0].Text)
	}
	for _, addition := range additions {
		if err := m.changeEnum("add value", old, &sqlparse.Alter{
			Kind: sqlparse.TypeObject, Name: enumName(old), Actions: []sqlparse.AlterAction{addition},
		}); err != nil {
			return err
		}
		m.steps[len(m.steps)-1].Object += "." + addition.NewName.Name
	}
	return nil
}

func errLabelLost(enum *catalog.Enum, label string) error {
	err := sqlerr.Unsupported("removing or moving the label %q of %s", label, enum)
	return sqlerr.WithHint(err, "keep it in its place, or run ALTER TYPE ... RENAME VALUE first")
}

func enumName(enum *catalog.Enum) sqlparse.ObjectName {
	return sqlparse.ObjectName{Schema: enum.Schema, Name: enum.Name}
}

// changeEnum runs a step that loses no data: it fails rather than rebuild state that is the only copy.
func (m *migration) changeEnum(action string, enum *catalog.Enum, statement sqlparse.Statement) error {
	if err := m.do(action, sqlparse.DisplayName(enum.Schema, enum.Name), statement); err != nil {
		return err
	}
	m.steps[len(m.steps)-1].LosesData = false
	return nil
}

// dropStaleEnums drops the enums that only an earlier schema declared. It fails if one is still in use.
func (m *migration) dropStaleEnums([]sqlparse.Statement) error {
	for _, enum := range m.Catalog.Enums() {
		if _, isInSchema := m.order[relationName{enum.Schema, enum.Name}]; isInSchema || !enum.Declared {
			continue
		}
		drop := &sqlparse.Drop{Kind: sqlparse.TypeObject, Names: []sqlparse.ObjectName{enumName(enum)}}
		if err := m.changeEnum("drop type", enum, drop); err != nil {
			return err
		}
	}
	return nil
}
