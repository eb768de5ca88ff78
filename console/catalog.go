package console

import (
	"context"
	"errors"

	"github.com/deltaloom/deltaloom/sqlparse"
)

const (
	kindTable        = "table"
	kindDynamicTable = "dynamic table"
)

// relation is what the system tables say of a table, dynamic table or view.
type relation struct {
	// id is its full name in SQL, and name is what statistics call it.
	id, name string
	// qualifier is the start of name that gives the schema, if it has one.
	qualifier  string
	kind       string
	appendOnly bool
	inputs     []string
	// The rest is for dynamic tables.
	mode                    string
	rows                    *int64
	resultBytes, stateBytes int64
}

// catalog holds the relations in order of creation.
type catalog []*relation

// readCatalog is shared by requests, so none of them can cancel it. Closing the database does.
func (h *handler) readCatalog() (catalog, error) {
	ctx := context.Background()
	c, err := h.readRelations(ctx)
	if err != nil {
		return nil, err
	}
	// A relation that was created since is missing here.
	named := map[string]*relation{}
	for _, r := range c {
		named[r.name] = r
	}
	return c, errors.Join(h.readInputs(ctx, named), h.readDynamicTables(ctx, named))
}

func (h *handler) readRelations(ctx context.Context) (c catalog, err error) {
	const sql = "SELECT table_schema, table_name, kind, append_only FROM system.tables"
	var schema, name, kind string
	var appendOnly bool
	err = h.each(ctx, sql, []any{&schema, &name, &kind, &appendOnly}, func() {
		r := &relation{id: qualify(schema, name), name: sqlparse.DisplayName(schema, name), kind: kind, appendOnly: appendOnly}
		r.qualifier = r.name[:len(r.name)-len(sqlparse.DisplayName("public", name))]
		c = append(c, r)
	})
	return c, err
}

func (h *handler) readInputs(ctx context.Context, named map[string]*relation) error {
	var readerName, inputName string
	return h.each(ctx, "SELECT table_name, depends_on FROM system.dependencies", []any{&readerName, &inputName}, func() {
		if reader, input := named[readerName], named[inputName]; reader != nil && input != nil {
			reader.inputs = append(reader.inputs, input.id)
		}
	})
}

func (h *handler) readDynamicTables(ctx context.Context, named map[string]*relation) error {
	const sql = "SELECT table_name, refresh_mode, row_count, result_bytes, state_bytes FROM system.dynamic_tables"
	var row relation
	return h.each(ctx, sql, []any{&row.name, &row.mode, &row.rows, &row.resultBytes, &row.stateBytes}, func() {
		if r := named[row.name]; r != nil {
			r.mode, r.rows, r.resultBytes, r.stateBytes = row.mode, row.rows, row.resultBytes, row.stateBytes
		}
		row = relation{}
	})
}

func qualify(schema, name string) string {
	return sqlparse.QuoteIdent(schema) + "." + sqlparse.QuoteIdent(name)
}
