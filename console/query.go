package console

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/deltaloom/deltaloom/engine"
)

const (
	mostRows        = 1000
	mostCellBytes   = 4 << 10
	mostResultBytes = 4 << 20
)

// result is the start of a statement's rows, as PostgreSQL prints them.
type result struct {
	Columns []column    `json:"columns"`
	Rows    [][]*string `json:"rows"`
	// MoreRows tells that rows were left out, and ClippedCells how many values were shortened.
	MoreRows     bool     `json:"more_rows"`
	ClippedCells int      `json:"clipped_cells"`
	Warnings     []string `json:"warnings,omitempty"`
	DurationMS   float64  `json:"duration_ms"`
}

type column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// query is POST api/query.
func (h *handler) query(ctx context.Context, r request) (any, error) {
	const shape = `the body must be like {"sql": "SELECT 1"}`
	var body struct {
		SQL string `json:"sql"`
	}
	decoder := json.NewDecoder(bytes.NewReader(r.body))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&body); err != nil {
		return nil, refuse(http.StatusBadRequest, "%s: %v", shape, err)
	}
	if _, err := decoder.Token(); !errors.Is(err, io.EOF) || strings.TrimSpace(body.SQL) == "" {
		return nil, refuse(http.StatusBadRequest, shape)
	}
	return h.firstRows(ctx, viewersDialect, body.SQL, mostRows)
}

// dialect is the options that give a session its dialect.
type dialect []engine.SessionOption

var (
	viewersDialect dialect
	// ownDialect can spell every name. MySQL's folds capitals, and so would lead to another table.
	ownDialect = dialect{engine.PostgresDialect()}
)

// run is the console's only way to SQL. It stops at the first error from read, and reads no more rows than read does.
func (h *handler) run(ctx context.Context, in dialect, sql string, read func(*engine.Rows) error) (err error) {
	session := h.db.Session(append(dialect{engine.ReadOnly(), engine.NoFileAccess()}, in...)...)
	defer func() { err = errors.Join(err, session.Close()) }()
	rows, err := session.Query(ctx, sql)
	if err != nil {
		return err
	}
	return errors.Join(read(rows), rows.Close())
}

// each calls use after it has scanned a row into dest.
func (h *handler) each(ctx context.Context, sql string, dest []any, use func()) error {
	return h.run(ctx, ownDialect, sql, func(rows *engine.Rows) error {
		for rows.Next() {
			if err := rows.Scan(dest...); err != nil {
				return err
			}
			use()
		}
		return nil
	})
}

func (h *handler) firstRows(ctx context.Context, in dialect, sql string, limit int) (*result, error) {
	start, out := time.Now(), &result{Columns: []column{}, Rows: [][]*string{}}
	err := h.run(ctx, in, sql, func(rows *engine.Rows) error {
		for _, c := range rows.Columns() {
			out.Columns = append(out.Columns, column{c.Name, c.Type})
		}
		for size := 0; !out.MoreRows && rows.Next(); {
			if out.MoreRows = len(out.Rows) == limit || size >= mostResultBytes; !out.MoreRows {
				size += out.add(rows)
			}
		}
		out.Warnings = rows.Result().Warnings
		return nil
	})
	out.DurationMS = milliseconds(time.Since(start))
	return out, err
}

// add appends the current row, and returns about how many bytes that takes.
func (r *result) add(rows *engine.Rows) (size int) {
	row := make([]*string, len(r.Columns))
	for i := range row {
		text, isNull := rows.Text(i)
		if len(text) > mostCellBytes {
			text = clip(text)
			r.ClippedCells++
		}
		if size += len(text) + len("null,"); !isNull {
			row[i] = &text
		}
	}
	r.Rows = append(r.Rows, row)
	return size
}

func clip(text string) string {
	if len(text) <= mostCellBytes {
		return text
	}
	return strings.ToValidUTF8(text[:mostCellBytes], "") + "…"
}
