package subscription

import (
	"maps"
	"slices"
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/convert/govalue"
	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// filter keeps the rows that have given values in some columns.
type filter []wanted

type wanted struct {
	position int
	value    *vector.Vector
}

func newFilter(entry *catalog.Entry, key map[string]any) (f filter, err error) {
	for _, name := range slices.Sorted(maps.Keys(key)) {
		var w wanted
		if w.position, err = entry.Locate(sqlparse.Ident{Name: name}); err != nil {
			return nil, err
		}
		// The column's precision would round the value to one that other rows have.
		t := entry.Columns[w.position].Type
		if w.value, err = govalue.FromGo(key[name], t.Unconstrained(), time.UTC); err != nil {
			return nil, sqlerr.Prefix(err, "key column %q", name)
		}
		f = append(f, w)
	}
	return f, nil
}

func (f filter) apply(rows *vector.Batch) *vector.Batch {
	if len(f) == 0 {
		return rows
	}
	kept := vector.Sequence(rows.Len)
	for _, w := range f {
		kept = slices.DeleteFunc(kept, func(row int32) bool { return keys.Compare(rows.Cols[w.position], int(row), w.value, 0) != 0 })
	}
	return rows.Keep(kept)
}
