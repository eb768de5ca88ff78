package console

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/deltaloom/deltaloom/sqlparse"
)

const (
	kindTable        = "table"
	kindDynamicTable = "dynamic table"
)

// relation is what the system tables say of a table, dynamic table or view.
type relation struct {
	// id is its full name in the database's dialect, which no other has.
	id string
	// name is what statistics call it. The table "a.b" shares that with b in the schema a.
	name       string
	kind       string
	appendOnly bool
	inputs     []string
	// The rest is for dynamic tables.
	freshness               time.Duration
	mode                    string
	isRunning, isBuilt      bool
	rows                    *int64
	resultBytes, stateBytes int64
}

// catalog holds the relations in order of creation.
type catalog []*relation

// byName pairs relations with the rows of a list that is also in order of creation.
type byName map[string][]*relation

func (c catalog) ofKind(kind string) byName {
	names := byName{}
	for _, r := range c {
		if r.kind == kind {
			names[r.name] = append(names[r.name], r)
		}
	}
	return names
}

// take returns the next relation of a name, or nil if it has been created since the catalog was read.
func (b byName) take(name string) *relation {
	if len(b[name]) == 0 {
		return nil
	}
	first := b[name][0]
	b[name] = b[name][1:]
	return first
}

// readCatalog is shared by requests, so none of them can cancel it. Closing the database does.
func (h *handler) readCatalog() (catalog, error) {
	ctx := context.Background()
	c, err := h.readRelations(ctx)
	if err != nil {
		return nil, err
	}
	return c, errors.Join(h.readInputs(ctx, c), h.readDynamicTables(ctx, c))
}

func (h *handler) readRelations(ctx context.Context) (c catalog, err error) {
	var schema, name, kind string
	var appendOnly bool
	err = h.each(ctx, h.selectSystem("tables", "table_schema", "table_name", "kind", "append_only"),
		[]any{&schema, &name, &kind, &appendOnly}, func() {
			r := &relation{id: h.qualify(schema, name), name: name, kind: kind, appendOnly: appendOnly}
			if schema != "public" {
				r.name = schema + "." + name
			}
			c = append(c, r)
		})
	return c, err
}

func (h *handler) readInputs(ctx context.Context, c catalog) error {
	named := byName{}
	for _, r := range c {
		named[r.name] = append(named[r.name], r)
	}
	var readerName, inputName, kind string
	return h.each(ctx, h.selectSystem("dependencies", "table_name", "depends_on", "kind"), []any{&readerName, &inputName, &kind}, func() {
		for _, reader := range named[readerName] {
			for _, input := range named[inputName] {
				if reader.kind != kindTable && input.kind == kind && input != reader && !slices.Contains(reader.inputs, input.id) {
					reader.inputs = append(reader.inputs, input.id)
				}
			}
		}
	})
}

func (h *handler) readDynamicTables(ctx context.Context, c catalog) error {
	tables := c.ofKind(kindDynamicTable)
	var row relation
	var version *int64
	return h.each(ctx, h.selectSystem("dynamic_tables", "table_name", "freshness", "refresh_mode", "auto_refresh_enable", "row_count", "result_bytes", "state_bytes", "version"),
		[]any{&row.name, &row.freshness, &row.mode, &row.isRunning, &row.rows, &row.resultBytes, &row.stateBytes, &version}, func() {
			if r := tables.take(row.name); r != nil {
				r.freshness, r.mode, r.isRunning, r.isBuilt = row.freshness, row.mode, row.isRunning, version != nil
				r.rows, r.resultBytes, r.stateBytes = row.rows, row.resultBytes, row.stateBytes
			}
			row = relation{}
		})
}

func (h *handler) selectSystem(table string, columns ...string) string {
	quoted := make([]string, len(columns))
	for i, name := range columns {
		quoted[i] = h.quote(name)
	}
	return "SELECT " + strings.Join(quoted, ", ") + " FROM " + h.qualify("system", table)
}

func (h *handler) qualify(schema, name string) string { return h.quote(schema) + "." + h.quote(name) }

func (h *handler) quote(name string) string {
	if h.db.Dialect() == "mysql" {
		return "`" + strings.ReplaceAll(name, "`", "``") + "`"
	}
	return sqlparse.QuoteIdent(name)
}
