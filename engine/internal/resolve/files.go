package resolve

import (
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/planner"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// FileDescriber gives the columns of a call of read_csv or its kin.
type FileDescriber func(*sqlparse.FileCall) (*planner.Relation, error)

// File describes a file, unless the query is one that will be stored.
func (r *Resolver) File(call *sqlparse.FileCall) (*planner.Relation, error) {
	if r.Files == nil {
		return nil, sqlerr.WithHint(sqlerr.Unsupported("%s in a view or a dynamic table", call.Function),
			"load the file first, with CREATE TABLE ... AS SELECT * FROM %s(...)", call.Function)
	}
	return r.Files(call)
}
