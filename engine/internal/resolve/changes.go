package resolve

import (
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/planner"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// ChangesCall is one call of changes in a statement.
type ChangesCall struct {
	// ID is what the plan scans.
	ID    uint64
	Entry *catalog.Entry
	Since sqlparse.Expr
}

// Changes describes the result of a call of changes, and adds the call to ChangesCalls.
func (r *Resolver) Changes(name string, since sqlparse.Expr) (*planner.Relation, error) {
	entry, err := r.FindText(name)
	if err == nil {
		err = catalog.RequireHistory(entry)
	}
	if err != nil {
		return nil, err
	}
	const guessedRows = 1000
	relation := &planner.Relation{ID: catalog.ChangesCall.ID(uint64(len(r.ChangesCalls))), Name: "changes", Kind: planner.SystemTable, Rows: guessedRows}
	columns := append(slices.Clone(entry.Columns), catalog.Column{Name: "_weight", Type: vector.Int8.Type()}, catalog.Column{Name: "_version", Type: vector.Int8.Type()})
	for slot, column := range columns {
		relation.Columns = append(relation.Columns, planner.Column{Name: column.Name, Slot: slot, Type: column.Type})
	}
	r.ChangesCalls = append(r.ChangesCalls, ChangesCall{ID: relation.ID, Entry: entry, Since: since})
	return relation, nil
}
