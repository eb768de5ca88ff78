package planner_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/cockroachdb/datadriven"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/planner"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// TestPlans runs the files in testdata/plans, whose commands are:
//
//	define                          CREATE TABLE and CREATE VIEW statements
//	plan [maintained] [properties]  a statement's plan, or its error
//	describe                        a statement's columns, parameters and dependencies
func TestPlans(t *testing.T) {
	datadriven.Walk(t, "testdata/plans", func(t *testing.T, path string) {
		c := catalog{}
		datadriven.RunTest(t, path, func(t *testing.T, d *datadriven.TestData) string {
			if d.Cmd == "define" {
				c.define(t, d.Input)
				return ""
			}
			planned, write, err := planStatement(c.planner(), parse(t, d.Input)[0], d.HasArg("maintained"))
			switch {
			case err != nil:
				return "error: " + err.Error()
			case d.Cmd == "describe":
				return describe(planned)
			}
			require.Equal(t, "plan", d.Cmd)
			f := &formatter{properties: d.HasArg("properties")}
			f.node(roundTrip(t, planned.Plan), 0)
			if write != nil {
				f.write(write)
			}
			for _, warning := range planned.Warnings {
				fmt.Fprintln(f, "warning:", warning)
			}
			return f.String()
		})
	})
}

func planStatement(p *planner.Planner, statement sqlparse.Statement, maintained bool) (*planner.Statement, *planner.Write, error) {
	var write *planner.Write
	var err error
	switch statement := statement.(type) {
	case *sqlparse.Query:
		planQuery := p.Query
		if maintained {
			planQuery = p.Maintained
		}
		planned, err := planQuery(statement)
		return planned, nil, err
	case *sqlparse.Insert:
		write, err = p.Insert(statement)
	case *sqlparse.Update:
		write, err = p.Update(statement)
	case *sqlparse.Delete:
		write, err = p.Delete(statement)
	default:
		write, err = p.Merge(statement.(*sqlparse.Merge))
	}
	if err != nil {
		return nil, nil, err
	}
	return &write.Statement, write, nil
}

// roundTrip returns the plan as the catalog would store and load it.
func roundTrip(t *testing.T, root *plan.Node) *plan.Node {
	stored, err := json.Marshal(root)
	require.NoError(t, err)
	var loaded *plan.Node
	require.NoError(t, json.Unmarshal(stored, &loaded))
	loaded.Walk(func(n *plan.Node) {
		restoreLabels := func(t vector.Type) {
			if t.User != nil {
				setLabels(t.User, t.User.Labels)
			}
		}
		for _, column := range n.Columns {
			restoreLabels(column.Type)
		}
		for _, e := range n.Expressions() {
			expr.Walk(e, func(part *expr.Expr) bool {
				restoreLabels(part.Type)
				return true
			})
		}
	})
	return loaded
}

func describe(planned *planner.Statement) string {
	var out strings.Builder
	for _, column := range planned.Plan.Columns {
		fmt.Fprintln(&out, "column", column.Name, column.Type)
	}
	for i, param := range planned.Params {
		fmt.Fprintf(&out, "parameter $%d %s\n", i+1, param)
	}
	for _, use := range planned.Uses {
		fmt.Fprintln(&out, "uses", use.Relation.Name, use.Columns)
	}
	if planned.Volatile != "" {
		fmt.Fprintln(&out, "volatile", planned.Volatile)
	}
	return out.String()
}

func (f *formatter) write(write *planner.Write) {
	var row, excluded []string
	for _, column := range write.Table.Columns {
		row, excluded = append(row, column.Name), append(excluded, "excluded."+column.Name)
	}
	if len(write.Assigned) > 0 {
		fmt.Fprintln(f, "assigned", write.Assigned)
	}
	if len(write.Generated) > 0 {
		fmt.Fprintln(f, "generated", write.Generated)
	}
	if conflict := write.OnConflict; conflict != nil {
		both := append(row[:len(row):len(row)], excluded...)
		fmt.Fprint(f, "on conflict ", conflict.Keys, clause("update", formatExprs(conflict.Row, both)))
		if conflict.Where != nil {
			fmt.Fprint(f, " where ", expr.Format(conflict.Where, both))
		}
		fmt.Fprintln(f)
	}
	if write.Returning != nil {
		if names := columnNames(write.Plan); len(names) > len(row) {
			row = names[1:]
		}
		fmt.Fprintln(f, "returning", formatExprs(write.Returning.Exprs, row))
	}
}
