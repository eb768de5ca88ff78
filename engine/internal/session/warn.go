package session

import (
	"strings"

	"github.com/deltaloom/deltaloom/sqlparse"
)

// warn gives the output the warnings of a statement's plan, or of the query that it defines.
func (x *execution) warn(statement sqlparse.Statement, c *compiled) {
	if !x.settings.WantsWarnings() {
		return
	}
	if c != nil {
		x.out.Warnings = c.warnings
		return
	}
	for _, defined := range definedQueries(statement) {
		if !strings.Contains(defined.Text, "/*+") {
			continue
		}
		// A query that cannot be planned fails when it is defined.
		if planned, err := x.resolver().Planner(x.settings.Zone, x.db.Functions).Query(defined.Query); err == nil {
			x.out.Warnings = append(x.out.Warnings, planned.Warnings...)
		}
	}
}

func definedQueries(statement sqlparse.Statement) (queries []sqlparse.SourceQuery) {
	switch node := statement.(type) {
	case *sqlparse.CreateView:
		queries = append(queries, node.As)
	case *sqlparse.CreateDynamicTable:
		queries = append(queries, node.As)
	case *sqlparse.Alter:
		for _, action := range node.Actions {
			if action.As != nil {
				queries = append(queries, *action.As)
			}
		}
	}
	return queries
}
