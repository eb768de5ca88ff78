package planner

import (
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// Planner plans statements against one catalog.
type Planner struct {
	Catalog Catalog
	// Params gives the types of $1, $2 and so on. One that is Unknown or beyond
	// the end is inferred from its use.
	Params []vector.Type
}

// Statement is what every planned statement has.
type Statement struct {
	// Plan's Columns have the names and types of a query's result.
	Plan *plan.Node
	// Params are the types that the parameters must be converted to.
	Params []vector.Type
	// Uses lists the relations that the statement names, not those behind a view.
	Uses []Use
	// Volatile names a function whose result can differ between two runs over the
	// same data at the same time, or is empty.
	Volatile string
}

// Use is a statement's dependency on a relation.
type Use struct {
	Relation *Relation
	// Columns are the positions in Relation.Columns that it names, in order.
	Columns []int
}

// Query plans an ad hoc query.
func (p *Planner) Query(query *sqlparse.Query) (*Statement, error) {
	return nil, sqlerr.Unsupported("SELECT")
}

// Maintained plans the query of a dynamic table. It refuses what cannot be
// maintained with 0A000, naming the construct. Query may still accept that, for
// a table that is refreshed in full.
func (p *Planner) Maintained(query *sqlparse.Query) (*Statement, error) {
	return nil, sqlerr.Unsupported("SELECT")
}

// Default binds the DEFAULT of a column, cast to its type.
func (p *Planner) Default(value sqlparse.Expr, column Column) (*expr.Expr, error) {
	return nil, sqlerr.Unsupported("DEFAULT")
}

// Condition binds a boolean expression over the Columns of table, by position.
// Errors call it by the name of its clause, such as "CHECK" or "WHERE".
func (p *Planner) Condition(condition sqlparse.Expr, table *Relation, clause string) (*expr.Expr, error) {
	return nil, sqlerr.Unsupported("%s", clause)
}

// Scalar binds an expression that reads no column, such as an argument of CALL.
func (p *Planner) Scalar(value sqlparse.Expr) (*expr.Expr, error) {
	return nil, sqlerr.Unsupported("an expression")
}
