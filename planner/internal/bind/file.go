package bind

import (
	"github.com/deltaloom/deltaloom/planner/internal/schema"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// fileCatalog is a catalog that can look into files.
type fileCatalog interface {
	File(call *sqlparse.FileCall) (*schema.Relation, error)
}

// file binds read_csv or its kin as a scan of a relation that the catalog makes up.
func (b *Binder) file(from *sqlparse.TableFunc) relation {
	catalog, ok := b.catalog.(fileCatalog)
	if !ok {
		unsupported(from, "%s()", from.Call.Name)
	} else if from.Ordinality {
		unsupported(from, "%s() WITH ORDINALITY", from.Call.Name)
	}
	table, err := catalog.File(from.File)
	if err != nil {
		fail(from, err)
	}
	rows := b.scan(table)
	node, position := b.withRowID(rows.node)
	return relation{node: node, columns: rows.columns, order: byPosition(position)}
}
