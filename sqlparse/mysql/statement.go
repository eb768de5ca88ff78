package mysql

import (
	"cmp"
	"strings"

	vt "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/deltaloom/deltaloom/sqlparse"
)

// sharedStatements read the same in both dialects, but for their quotes. vitess
// lacks most of them, and drops clauses of the others.
var sharedStatements = []string{
	"audit", "begin", "call", "checkpoint", "commit", "copy", "drop dynamic", "drop materialized", "drop table",
	"drop view", "refresh", "release", "reset", "rollback", "savepoint", "start transaction", "verify",
}

// definitionStatements are ours, and may end in AS and a MySQL query.
var definitionStatements = []string{
	"create dynamic", "create materialized", "create or replace dynamic", "create or replace materialized",
	"alter dynamic", "alter materialized",
}

func (l *lowering) statement(ts tokens) string {
	switch {
	case ts.startWith("start transaction with consistent snapshot") && len(ts) == 5:
		return "BEGIN"
	case ts.startWith(sharedStatements...):
		return requote(ts)
	case ts.startWith("truncate"):
		return requote(ts) + when(!ts[len(ts)-1].is("identity"), " RESTART IDENTITY")
	case ts.startWith(definitionStatements...), altersOptionsOrQuery(ts):
		return l.definition(ts)
	case ts.startWith("explain"):
		return l.explain(ts)
	case ts.startWith("set"):
		return set(ts)
	case ts.startWith("analyze table"):
		return "ANALYZE " + requote(ts[2:])
	case ts.startWith("show") && !ts.at(1).is("tables", "databases", "schemas", "variables", "warnings") && len(ts) == 2:
		return requote(ts)
	case ts.startWith("show", "delimiter", "drop temporary", "load", "describe", "desc"):
		return refuseStatement(ts)
	}
	return l.parsedStatement(ts)
}

// refuseStatement names a statement by its first words.
func refuseStatement(ts tokens) string {
	name := ts[0].text + when(ts.at(1).kind == wordToken, " "+ts.at(1).text)
	return refuse("%.60s", strings.ToUpper(name))
}

func (l *lowering) parsedStatement(ts tokens) string {
	switch node := parseWithVitess(ts).(type) {
	case vt.SelectStatement:
		l.shown = node
		return queryRules + l.query(node)
	case *vt.Insert:
		return writeRules + l.insert(node)
	case *vt.Update:
		return writeRules + l.update(node)
	case *vt.Delete:
		return writeRules + l.delete(node)
	case *vt.DDL:
		return l.ddl(node, ts)
	case *vt.AlterTable:
		return l.alterTable(node)
	case *vt.DBDDL:
		return database(node)
	case *vt.Use:
		return "SET search_path = " + quoteName(node.DBName.String())
	case *vt.LockTables:
		return "COMMIT"
	case *vt.UnlockTables:
		return "" // every dump has them
	}
	return refuseStatement(ts)
}

// requote writes tokens with PostgreSQL's quotes.
func requote(ts tokens) string {
	var text strings.Builder
	var previous token
	for _, t := range ts {
		// Only the parts of a number such as 1.5 have to stay together.
		if t.spaced || !t.is(".") && !previous.is(".") {
			text.WriteByte(' ')
		}
		switch {
		case t.kind == stringToken:
			text.WriteString(sqlparse.QuoteString(t.value()))
		case t.kind == quotedNameToken:
			text.WriteString(quoteName(t.value()))
		case t.kind == hintToken, t.is("?"), strings.HasPrefix(t.text, "$"):
			refuse("%.60q in this statement", t.text)
		default:
			text.WriteString(strings.ToLower(t.text))
		}
		previous = t
	}
	return strings.TrimSpace(text.String())
}

// altersOptionsOrQuery recognises ALTER TABLE name SET (, RESET ( and AS.
func altersOptionsOrQuery(ts tokens) bool {
	action := 3
	if ts.at(action).is(".") {
		action += 2
	}
	return ts.startWith("alter table") && len(ts) > action && ts[action:].startWith("set (", "reset (", "as")
}

func (l *lowering) definition(ts tokens) string {
	head, body, found := ts.cut("as")
	if !found || len(body) == 0 {
		return requote(ts)
	}
	query, ok := parseWithVitess(body).(vt.SelectStatement)
	if !ok {
		failSyntax("a query must follow AS")
	}
	return requote(head) + " AS " + queryRules + l.query(query)
}

func (l *lowering) explain(ts tokens) string {
	head := 1
	if ts.at(head).is("analyze") {
		head++
	}
	if !ts[head:].startWith("select", "with", "(", "insert", "replace", "update", "delete", "refresh") {
		return refuse("EXPLAIN of anything but a query, a write or a REFRESH")
	}
	return requote(ts[:head]) + " " + l.statement(ts[head:])
}

func database(node *vt.DBDDL) string {
	switch node.Action {
	case vt.CreateStr:
		options := map[string]string{}
		for _, option := range node.CharsetCollate {
			options[strings.ToLower(option.Type)] = option.Value
		}
		collation := collationOf(cmp.Or(options["character set"], options["charset"]), options["collate"])
		return "CREATE SCHEMA " + when(node.IfNotExists, "IF NOT EXISTS ") + quoteName(node.DBName) +
			when(collation != "", " COLLATE "+quoteName(collation))
	case vt.DropStr:
		return "DROP SCHEMA " + when(node.IfExists, "IF EXISTS ") + quoteName(node.DBName) + " CASCADE"
	}
	return refuse("%s DATABASE", strings.ToUpper(node.Action))
}
