package console

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"time"
)

const liveRows, chartedRefreshes = 100, 60

type details struct {
	Definition string    `json:"definition"`
	Columns    []field   `json:"columns"`
	Indexes    []index   `json:"indexes"`
	Plan       []string  `json:"plan"`
	PlanError  string    `json:"plan_error,omitempty"`
	History    []refresh `json:"history"`
}

type field struct {
	column
	NotNull bool `json:"not_null"`
}

type index struct {
	Name    string `json:"name"`
	Kind    string `json:"kind"`
	Columns string `json:"columns"`
}

type refresh struct {
	Start       time.Time `json:"start"`
	Mode        string    `json:"mode"`
	Reason      *string   `json:"reason"`
	Status      string    `json:"status"`
	Error       *string   `json:"error"`
	StartedBy   string    `json:"started_by"`
	DurationMS  float64   `json:"duration_ms"`
	RowsRead    int64     `json:"rows_read"`
	RowsChanged int64     `json:"rows_changed"`
}

// find returns the relation that a request names. Only names from the catalog reach SQL.
func (h *handler) find(ctx context.Context, r request) (*relation, error) {
	_, c, err := h.survey(ctx)
	if err != nil {
		return nil, err
	}
	id := r.parameters.Get("id")
	at := slices.IndexFunc(c, func(r *relation) bool { return r.id == id })
	if at < 0 {
		return nil, refuse(http.StatusNotFound, "there is no table or view %s", id)
	}
	return c[at], nil
}

// details is GET api/table.
func (h *handler) details(ctx context.Context, r request) (any, error) {
	table, err := h.find(ctx, r)
	if err != nil {
		return nil, err
	}
	out := &details{Columns: []field{}, Indexes: []index{}, Plan: []string{}, History: []refresh{}}
	for _, read := range []func(context.Context, *relation, *details) error{h.readDefinition, h.readColumns, h.readIndexes, h.readHistory} {
		if err := read(ctx, table, out); err != nil {
			return nil, err
		}
	}
	out.PlanError = messageOf(h.readPlan(ctx, table, out))
	return out, nil
}

func (h *handler) readDefinition(ctx context.Context, table *relation, out *details) error {
	var schema, name string
	var definition *string
	return h.each(ctx, "SELECT table_schema, table_name, definition FROM system.tables", []any{&schema, &name, &definition}, func() {
		if definition != nil && qualify(schema, name) == table.id {
			out.Definition = *definition
		}
	})
}

func (h *handler) readColumns(ctx context.Context, table *relation, out *details) error {
	var schema, name string
	var f field
	return h.each(ctx, "SELECT table_schema, table_name, column_name, data_type, not_null FROM system.columns",
		[]any{&schema, &name, &f.Name, &f.Type, &f.NotNull}, func() {
			if qualify(schema, name) == table.id {
				out.Columns = append(out.Columns, f)
			}
		})
}

func (h *handler) readIndexes(ctx context.Context, table *relation, out *details) error {
	var schema, name string
	var i index
	return h.each(ctx, "SELECT table_schema, table_name, index_name, kind, columns FROM system.indexes",
		[]any{&schema, &name, &i.Name, &i.Kind, &i.Columns}, func() {
			if qualify(schema, name) == table.id {
				out.Indexes = append(out.Indexes, i)
			}
		})
}

func (h *handler) readHistory(ctx context.Context, table *relation, out *details) error {
	if table.kind != kindDynamicTable {
		return nil
	}
	const sql = `SELECT table_name, refresh_start, refresh_mode, reason, status, error, started_by, duration_ms, rows_read, rows_changed
		FROM system.refresh_history`
	var name string
	var r refresh
	err := h.each(ctx, sql,
		[]any{&name, &r.Start, &r.Mode, &r.Reason, &r.Status, &r.Error, &r.StartedBy, &r.DurationMS, &r.RowsRead, &r.RowsChanged}, func() {
			if name == table.name {
				out.History = append(out.History, r)
			}
			r = refresh{}
		})
	out.History = out.History[max(len(out.History)-chartedRefreshes, 0):]
	return err
}

func (h *handler) readPlan(ctx context.Context, table *relation, out *details) error {
	sql := "EXPLAIN SELECT * FROM "
	switch table.kind {
	case kindTable:
		return nil
	case kindDynamicTable:
		sql = "EXPLAIN REFRESH TABLE "
	}
	var line string
	return h.each(ctx, sql+table.id, []any{&line}, func() { out.Plan = append(out.Plan, line) })
}

// rows is GET api/rows. The parameter sort is a column's position, negated for descending order.
func (h *handler) rows(ctx context.Context, r request) (any, error) {
	table, err := h.find(ctx, r)
	if err != nil {
		return nil, err
	}
	var order string
	if sort := r.parameters.Get("sort"); sort != "" {
		position, err := strconv.Atoi(sort)
		if err != nil {
			return nil, refuse(http.StatusBadRequest, "sort must be the position of a column, and is %q", sort)
		}
		if order = fmt.Sprintf(" ORDER BY %d", position); position < 0 {
			order = fmt.Sprintf(" ORDER BY %d DESC", -position)
		}
	}
	return h.firstRows(ctx, ownDialect, fmt.Sprintf("SELECT * FROM %s%s LIMIT %d", table.id, order, liveRows+1), liveRows)
}

// audit is GET api/audit, for one table or without an id for all.
func (h *handler) audit(ctx context.Context, r request) (any, error) {
	if !r.parameters.Has("id") {
		return h.firstRows(ctx, ownDialect, "AUDIT", mostRows)
	}
	table, err := h.find(ctx, r)
	if err != nil {
		return nil, err
	}
	return h.firstRows(ctx, ownDialect, "AUDIT TABLE "+table.id, mostRows)
}
