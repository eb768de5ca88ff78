package session

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// describe returns a statement's command tag, and whether it needs the writer lock.
func describe(statement sqlparse.Statement) (command string, writes bool) {
	switch node := statement.(type) {
	case *sqlparse.Query:
		return "SELECT", false
	case *sqlparse.Insert:
		return "INSERT", true
	case *sqlparse.Update:
		return "UPDATE", true
	case *sqlparse.Delete:
		return "DELETE", true
	case *sqlparse.Merge:
		return "MERGE", true
	case *sqlparse.Copy:
		return "COPY", !node.To
	case *sqlparse.Truncate:
		return "TRUNCATE TABLE", true
	case *sqlparse.CreateTable:
		if node.As != nil {
			return "CREATE TABLE AS", true
		}
		return "CREATE TABLE", true
	case *sqlparse.CreateView:
		return "CREATE VIEW", true
	case *sqlparse.CreateDynamicTable:
		if node.Materialized {
			return "CREATE MATERIALIZED VIEW", true
		}
		return "CREATE DYNAMIC TABLE", true
	case *sqlparse.CreateIndex:
		return "CREATE INDEX", true
	case *sqlparse.CreateEnum:
		return "CREATE TYPE", true
	case *sqlparse.CreateSchema:
		return "CREATE SCHEMA", true
	case *sqlparse.Alter:
		return "ALTER " + string(node.Kind), true
	case *sqlparse.Drop:
		return "DROP " + string(node.Kind), true
	case *sqlparse.CallProcedure:
		return "CALL", true
	case *sqlparse.Refresh:
		return "REFRESH", true
	case *sqlparse.Explain:
		_, writes = describe(node.Statement)
		return "EXPLAIN", writes && node.Analyze
	case *sqlparse.Verify:
		return "VERIFY", false
	case *sqlparse.Audit:
		return "AUDIT", false
	case *sqlparse.Set:
		if node.Discard {
			return "DISCARD ALL", false
		} else if node.Reset {
			return "RESET", false
		}
		return "SET", false
	case *sqlparse.Show:
		return "SHOW", false
	case *sqlparse.Analyze:
		return "ANALYZE", false
	case *sqlparse.Checkpoint:
		return "CHECKPOINT", false
	}
	return "", false
}

func (x *execution) run(statement *Statement, args []any) error {
	switch node := statement.node.(type) {
	case *sqlparse.Set:
		return sqlerr.Locate(x.set(node), node.Pos())
	case *sqlparse.Show:
		return sqlerr.Locate(x.show(node), node.Pos())
	case *sqlparse.Checkpoint:
		if x.ReadOnly {
			return x.checkWritable("CHECKPOINT")
		}
		if err := x.db.Forget(x.ctx); err != nil {
			return err
		}
		// The statement's own snapshot must not keep space from coming back.
		x.own.Rollback()
		return x.db.Checkpoint(x.ctx)
	}
	x.pin()
	var planned *compiled
	if isPlanned(statement.node) {
		var err error
		if planned, err = x.bind(statement, args); err != nil {
			return err
		}
	}
	x.warn(statement.node, planned)
	switch node := statement.node.(type) {
	case *sqlparse.Query:
		return x.query(planned)
	case *sqlparse.Insert, *sqlparse.Update, *sqlparse.Delete, *sqlparse.Merge:
		return x.write(planned)
	case *sqlparse.Copy:
		return x.copy(node)
	case *sqlparse.Refresh:
		return x.forgiving(x.refresh(node), "the table is left as it was")
	case *sqlparse.CreateIndex:
		return x.forgiving(x.define(node), "the index is left out")
	case *sqlparse.Explain:
		return x.explain(node, planned)
	case *sqlparse.Verify:
		return x.verify(node)
	case *sqlparse.Audit:
		return x.audit(node)
	case *sqlparse.Analyze:
		return x.analyze(node)
	case *sqlparse.CreateTable:
		if planned != nil {
			return x.createTableAs(node, planned)
		} else if err := x.skipForeignKeys(node); err != nil {
			return err
		}
	}
	return x.define(statement.node)
}

// forgiving turns an error into a warning, if it is one that a restore goes on after.
func (x *execution) forgiving(err error, outcome string) error {
	if !x.settings.Forgives(err) {
		return err
	}
	x.out.Warnings = append(slices.Clip(x.out.Warnings), outcome+": "+err.Error())
	return nil
}

func (x *execution) define(node sqlparse.Statement) error {
	x.needTemporarySchema(node)
	editor := x.editor()
	if err := editor.Run(node); err != nil {
		return err
	}
	x.tx.Restructure(editor.Snapshot)
	return nil
}

func (x *execution) refresh(node *sqlparse.Refresh) error {
	refresh, err := x.editor().PlanRefresh(node)
	if err != nil {
		return err
	}
	if err := refresh.Execute(); err != nil {
		return err
	}
	x.tx.Restructure(refresh.Snapshot)
	return nil
}

// analyze only checks the names, since statistics are always current.
func (x *execution) analyze(node *sqlparse.Analyze) error {
	for _, name := range node.Tables {
		if _, err := x.resolver().Find(name); err != nil {
			return err
		}
	}
	return nil
}
