package write

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/planner"
	"github.com/deltaloom/deltaloom/sqlparse"
)

func (t *Table) generatesForZero() bool {
	if t.statement == nil || t.KeepsZero {
		return false
	}
	insert, ok := t.statement.node.(*sqlparse.Insert)
	return ok && insert.With != nil && insert.With.Rules != sqlparse.PostgresRules
}

// idPool holds the AUTO_INCREMENT values of a batch that gave none. MySQL
// reserves one for each row, but a row that conflicts leaves its own to the next.
type idPool struct {
	position int
	unused   []int64
}

// idPoolOf returns the zero value, which changes no row, unless every row has had its id generated.
func (t *Table) idPoolOf(given, generated *vector.Batch) idPool {
	for position, column := range t.entry.Columns {
		counts := column.Sequence != nil && column.Sequence.Kind == planner.AutoIncrement && t.generatesForZero()
		if counts && !slices.ContainsFunc(given.Cols[position].Words, func(word int64) bool { return word != 0 }) {
			return idPool{position, generated.Cols[position].Words}
		}
	}
	return idPool{}
}

// numbered returns rows with the first ids that are unused.
func (p *idPool) numbered(rows *vector.Batch) *vector.Batch {
	if p.unused == nil {
		return rows
	}
	cols := slices.Clone(rows.Cols)
	cols[p.position] = vector.FromWords(cols[p.position].Type, p.unused[:rows.Len:rows.Len]...)
	return rows.WithCols(cols)
}

func (p *idPool) use(n int) { p.unused = p.unused[min(n, len(p.unused)):] }
