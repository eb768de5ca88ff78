package mysql

import (
	"fmt"
	"strings"

	vt "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// maxDepth is under sqlparse's limit, as one level here can become several.
const maxDepth = 400

// These start a query and a write, whose operators, functions and casts are then bound as MySQL's.
const (
	queryRules = "WITH MYSQL RULES "
	writeRules = "WITH STRICT MYSQL RULES "
)

// underRules does the same for an expression that stands alone.
func underRules(text string) string { return call(sqlparse.MySQLRulesCall, text) }

// lowering writes one statement as PostgreSQL text. Every expression that it
// returns is safe as an operand: it is a name, a literal, a call, a cast of one
// of those, or in parentheses.
type lowering struct {
	scope     scope
	depth     int
	replace   bool // the statement is a REPLACE
	recursive bool // inside WITH RECURSIVE
	// shown is the query whose rows are the statement's result, if there is one.
	shown vt.SelectStatement
	// spareBytes bounds the copies of operands, which nesting makes exponential.
	spareBytes int
}

// scope is what names mean in the clause being lowered.
type scope struct {
	// aliases are the select items that HAVING can name.
	aliases map[string]string
	// aggregated is set once the SELECT has called an aggregate.
	aggregated bool
	// write is set inside the assignments of an UPDATE or an upsert.
	write *writeScope
	// subquery is set inside a query within those assignments.
	subquery bool
}

func newLowering(ts tokens) *lowering {
	l := &lowering{spareBytes: 1 << 20}
	for _, t := range ts {
		l.spareBytes += 16 * len(t.text)
	}
	return l
}

func (l *lowering) descend() {
	if l.depth++; l.depth > maxDepth {
		fail(tooComplex())
	}
}

func (l *lowering) ascend() { l.depth-- }

// again returns text that has been written once already.
func (l *lowering) again(text string) string {
	if l.spareBytes -= len(text); l.spareBytes < 0 {
		fail(tooComplex())
	}
	return text
}

// each lowers every item.
func each[T any](items []T, lower func(T) string) []string {
	lowered := make([]string, len(items))
	for i, item := range items {
		lowered[i] = lower(item)
	}
	return lowered
}

// commas lowers items into a list.
func commas[T any](items []T, lower func(T) string) string {
	return strings.Join(each(items, lower), ", ")
}

// clause returns text after its keyword, or nothing if text is empty.
func clause(keyword, text string) string {
	if text == "" {
		return ""
	}
	return " " + keyword + " " + text
}

// when returns text if the condition holds.
func when(condition bool, text string) string {
	if !condition {
		return ""
	}
	return text
}

// quoteName folds case, since MySQL ignores it in names even when they are quoted.
func quoteName(name string) string { return sqlparse.QuoteIdent(strings.ToLower(name)) }

func columnName(name vt.ColIdent) string { return quoteName(name.String()) }

func columnList(columns vt.Columns) string {
	return when(len(columns) > 0, " ("+commas(columns, columnName)+")")
}

func tableName(name vt.TableName) string {
	refuseIf(!name.SchemaQualifier.IsEmpty(), "a table name of three parts")
	return when(!name.DbQualifier.IsEmpty(), quoteName(name.DbQualifier.String())+".") + quoteName(name.Name.String())
}

// refuseNode refuses a node of vitess's tree that has no name of ours.
func refuseNode(node any) string {
	_, name, _ := strings.Cut(fmt.Sprintf("%T", node), ".")
	return refuse("the MySQL construct %s", name)
}

func failSyntax(format string, args ...any) {
	fail(sqlerr.New(sqlerr.SyntaxError, format, args...))
}
