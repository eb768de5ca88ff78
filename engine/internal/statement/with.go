package statement

import (
	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/resolve"
	"github.com/deltaloom/deltaloom/engine/internal/write"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/operators"
	"github.com/deltaloom/deltaloom/planner"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// Each write in a WITH is a step with a plan of its own, and the rest of the statement reads what it has returned
// as a table. The steps run in order, and then the statement. All of them read the snapshot that it began with.

func isWrite(cte sqlparse.CTE) bool { return cte.Write != nil }

func withOf(statement sqlparse.Statement) *sqlparse.With {
	switch node := statement.(type) {
	case *sqlparse.Query:
		return node.With
	case *sqlparse.Insert:
		return node.With
	case *sqlparse.Update:
		return node.With
	case *sqlparse.Delete:
		return node.With
	}
	return statement.(*sqlparse.Merge).With
}

// withInstead returns a copy of a statement with another WITH.
func withInstead(with sqlparse.With, statement sqlparse.Statement) planned {
	switch node := statement.(type) {
	case *sqlparse.Query:
		copied := *node
		copied.With, statement = &with, &copied
	case *sqlparse.Insert:
		copied := *node
		copied.With, statement = &with, &copied
	case *sqlparse.Update:
		copied := *node
		copied.With, statement = &with, &copied
	case *sqlparse.Delete:
		copied := *node
		copied.With, statement = &with, &copied
	case *sqlparse.Merge:
		copied := *node
		copied.With, statement = &with, &copied
	}
	return actionOf(statement).(planned)
}

// compileSteps compiles everything twice if need be, since any part may be the one that gives a parameter its type.
func (x *execution) compileSteps(statement sqlparse.Statement, declared []vector.Type) (*compiled, error) {
	parts, err := x.compileParts(statement, declared)
	if err != nil {
		return nil, err
	}
	var params []vector.Type
	for _, part := range parts {
		for i, t := range part.params {
			if i == len(params) {
				params = append(params, t)
			} else if params[i].Kind == vector.Text { // as one is that a part does not use
				params[i] = t
			}
		}
	}
	if len(params) > 0 {
		if parts, err = x.compileParts(statement, params); err != nil {
			return nil, err
		}
	}
	c := parts[len(parts)-1]
	c.steps, c.rewritten = parts[:len(parts)-1], nil
	for _, step := range c.steps {
		if len(step.changes) > 0 {
			return nil, sqlerr.Unsupported("changes() in a write in WITH")
		}
		c.fresh, c.system, c.sizes = append(c.fresh, step.fresh...), append(c.system, step.system...), append(c.sizes, step.sizes...)
	}
	return c, nil
}

// compileParts returns the steps, and then the statement itself.
func (x *execution) compileParts(statement sqlparse.Statement, params []vector.Type) (parts []*compiled, err error) {
	with := *withOf(statement)
	all := with.CTEs
	with.CTEs = nil
	var returned []*planner.Relation
	for _, cte := range all {
		if isWrite(cte) {
			step, err := x.compileOver(returned, withInstead(with, cte.Write), params)
			if err != nil {
				return nil, err
			}
			parts, returned = append(parts, step), append(returned, step.asRelation(cte.Name, len(parts)))
			cte.Write, cte.Query = nil, wholeOf(sqlparse.ObjectName{Place: cte.Place, Schema: resolve.ReturnedSchema, Name: cte.Name})
		}
		with.CTEs = append(with.CTEs, cte)
	}
	last, err := x.compileOver(returned, withInstead(with, statement), params)
	return append(parts, last), err
}

func (c *compiled) asRelation(name string, number int) *planner.Relation {
	relation := &planner.Relation{
		ID: catalog.ReturnedRows.ID(uint64(number)), Schema: resolve.ReturnedSchema, Name: name, Kind: planner.SystemTable, Rows: c.rows,
	}
	for i, t := range c.types {
		relation.Columns = append(relation.Columns, planner.Column{Name: c.names[i], Slot: i, Type: t})
	}
	return relation
}

// wholeOf returns SELECT * FROM a relation.
func wholeOf(name sqlparse.ObjectName) *sqlparse.Query {
	return &sqlparse.Query{Place: name.Place, Body: &sqlparse.Select{
		Place: name.Place, Items: []sqlparse.SelectItem{{Expr: &sqlparse.Star{Place: name.Place}}},
		From: []sqlparse.TableExpr{&sqlparse.TableRef{Place: name.Place, Name: name}},
	}}
}

func (x *execution) runSteps(steps []*compiled, context *operators.Context) error {
	x.effects.suspects = new(write.Suspects)
	for _, step := range steps {
		batches, err := x.apply(step, context)
		if err != nil {
			return err
		}
		x.reading.returned = append(x.reading.returned, vector.ConcatBatches(append(batches, vector.EmptyBatch(step.types))...))
	}
	x.out.Affected = 0
	return nil
}
