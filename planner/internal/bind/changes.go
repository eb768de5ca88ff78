package bind

import (
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/planner/internal/schema"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// changeCatalog is a catalog that knows the history of its relations.
type changeCatalog interface {
	// Changes describes the changes of a relation. It is left to compute since before the plan runs.
	Changes(name string, since sqlparse.Expr) (*schema.Relation, error)
}

// changes binds changes('t', since_version) as a scan of a relation that the catalog makes up.
func (b *Binder) changes(from *sqlparse.TableFunc) relation {
	call := from.Call
	checkPlainCall(call)
	catalog, ok := b.catalog.(changeCatalog)
	switch {
	case !ok:
		unsupported(call, "changes()")
	case from.Ordinality:
		unsupported(call, "changes() WITH ORDINALITY")
	case len(call.Args) != 2:
		failf(call, sqlerr.UndefinedFunction, "changes takes the name of a table and a version")
	}
	alone := func() *scope { return (&scope{}).in("the arguments of changes", 0) }
	name := b.Fold(b.typed(call.Args[0], alone()))
	if name.Op != expr.OpConst || !name.Type.Kind.IsString() || name.Value.IsNull(0) {
		failf(call.Args[0], sqlerr.InvalidParameterValue, "the first argument of changes must be the name of a table, as a string constant")
	}
	// Binding the version gives its parameters their types.
	b.cast(call.Args[1], b.expr(call.Args[1], alone()), vector.Int8.Type(), expr.Assignment)
	table, err := catalog.Changes(name.Value.Text(0), call.Args[1])
	if err != nil {
		fail(call.Args[0], err)
	}
	return b.scan(table)
}
