package mysql

import (
	"strings"

	vt "github.com/dolthub/vitess/go/vt/sqlparser"
)

// alterTable lowers each action to a statement of its own. vitess also gives
// CREATE INDEX and DROP INDEX this form.
func (l *lowering) alterTable(node *vt.AlterTable) string {
	refuseIf(len(node.PartitionSpecs) > 0, "PARTITION")
	refuseIf(len(node.Statements) == 0, "this form of ALTER TABLE")
	return strings.Join(each(node.Statements, func(action *vt.DDL) string {
		switch {
		case action.IndexSpec != nil:
			return alterIndex(node.Table, action)
		case action.Action == vt.RenameStr:
			return renameTable(node.Table, action.ToTables[0])
		}
		return "ALTER TABLE " + tableName(node.Table) + " " + l.alterAction(action)
	}), "; ")
}

func (l *lowering) alterAction(action *vt.DDL) string {
	switch {
	case action.ColumnAction == vt.AddStr:
		refuseIf(action.ColumnOrder != nil, "adding a column FIRST or AFTER another")
		return commas(action.TableSpec.Columns, func(column *vt.ColumnDefinition) string {
			return "ADD COLUMN " + when(action.IfNotExists, "IF NOT EXISTS ") + l.columnDefinition(column, tableOptions{firstID: "1"})
		})
	case action.ColumnAction == vt.DropStr:
		return "DROP COLUMN " + when(action.IfExists, "IF EXISTS ") + columnName(action.Column)
	case action.ColumnAction == vt.RenameStr:
		return "RENAME COLUMN " + columnName(action.Column) + " TO " + columnName(action.ToColumn)
	case action.ColumnAction != "":
		return refuse("ALTER TABLE ... %s COLUMN", strings.ToUpper(action.ColumnAction))
	case action.ConstraintAction == vt.AddStr:
		return "ADD " + l.constraint(action.TableSpec.Constraints[0])
	case action.ConstraintAction == vt.DropStr:
		return "DROP CONSTRAINT " + when(action.ConstraintIfExists, "IF EXISTS ") + quoteName(action.TableSpec.Constraints[0].Name)
	case action.DefaultSpec != nil && action.DefaultSpec.Action == vt.SetStr:
		return "ALTER COLUMN " + columnName(action.DefaultSpec.Column) + " SET DEFAULT " + underRules(l.value(action.DefaultSpec.Value))
	case action.DefaultSpec != nil:
		return "ALTER COLUMN " + columnName(action.DefaultSpec.Column) + " DROP DEFAULT"
	case action.AutoIncSpec != nil:
		return refuse("ALTER TABLE ... AUTO_INCREMENT")
	}
	return refuse("this action of ALTER TABLE")
}

func alterIndex(table vt.TableName, action *vt.DDL) string {
	spec := action.IndexSpec
	index := index{table: table, name: spec.ToName, fields: spec.Fields, unique: spec.Type != ""}
	refuseIf(spec.Predicate != nil, "a partial index")
	switch verb := strings.ToLower(spec.Action); {
	case verb == "disable" || verb == "enable":
		return "" // DISABLE KEYS only speeds up loading
	case verb == vt.CreateStr && spec.Type == vt.PrimaryStr:
		return "ALTER TABLE " + tableName(table) + " ADD PRIMARY KEY " + index.columns()
	case verb == vt.CreateStr && (spec.Type == "" || spec.Type == vt.UniqueStr):
		return index.create(action.IfNotExists)
	case verb == vt.DropStr && spec.Type == "":
		schema := when(!table.DbQualifier.IsEmpty(), quoteName(table.DbQualifier.String()))
		return "DROP INDEX " + when(action.IfExists, "IF EXISTS ") + qualify(schema, index.schemaWideName())
	}
	return refuse("%s", strings.ToUpper(strings.Join(strings.Fields(spec.Action+" "+spec.Type+" index"), " ")))
}

func renameTables(node *vt.DDL) string {
	statements := make([]string, len(node.FromTables))
	for i, from := range node.FromTables {
		statements[i] = renameTable(from, node.ToTables[i])
	}
	return strings.Join(statements, "; ")
}

func renameTable(from, to vt.TableName) string {
	refuseIf(from.DbQualifier != to.DbQualifier, "renaming a table into another database")
	return "ALTER TABLE " + tableName(from) + " RENAME TO " + quoteName(to.Name.String())
}
