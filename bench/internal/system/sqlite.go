package system

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	_ "github.com/mattn/go-sqlite3" // The driver.

	"github.com/deltaloom/deltaloom/bench/internal/workload"
)

const sqliteSeries = "(WITH RECURSIVE ids(i) AS (SELECT %d UNION ALL SELECT i + 1 FROM ids WHERE i < %d) SELECT i FROM ids)"

// sqlite maintains the result with a trigger. It takes only appends and look-ups,
// so it keeps none of the indexes that other changes would need.
type sqlite struct {
	*connection
	insert, lookup string
	row            []any
}

func openSQLite(ctx context.Context, w *workload.Workload, config Config) (System, error) {
	c, err := connect(ctx, w, "sqlite3", filepath.Join(config.Dir, "data.sqlite"))
	if err != nil {
		return nil, err
	}
	facts := w.Facts()
	insert := "INSERT INTO " + facts.Name + " VALUES (?" + strings.Repeat(", ?", len(facts.Columns)-1) + ")"
	return &sqlite{connection: c, insert: insert, lookup: w.Lookup("result"), row: destinations(w)}, nil
}

func (s *sqlite) Load(ctx context.Context) error {
	if err := s.runOnce(ctx, "PRAGMA cache_size = -1048576", "PRAGMA temp_store = MEMORY"); err != nil {
		return err
	}
	if err := s.createTables(ctx, "integer", true); err != nil {
		return err
	}
	return s.runOnce(ctx, append(loadStatements(s.w, sqliteSeries), "PRAGMA journal_mode = WAL", "PRAGMA synchronous = FULL")...)
}

func (s *sqlite) Build(ctx context.Context) error {
	return s.transact(ctx, func() error { return s.runOnce(ctx, s.w.SQLite...) })
}

func (s *sqlite) Apply(ctx context.Context, step workload.Step, rows arrow.RecordBatch) error {
	switch step.Kind {
	case workload.Lookup:
		lookup, err := s.prepare(ctx, s.lookup)
		if err != nil {
			return err
		}
		return lookup.QueryRowContext(ctx, step.Key).Scan(s.row...)
	case workload.Append:
		if rows.NumRows() == 1 {
			return s.insertRows(ctx, rows)
		}
		return s.transact(ctx, func() error { return s.insertRows(ctx, rows) })
	}
	return errors.New("SQLite has triggers only for appends")
}

func (s *sqlite) insertRows(ctx context.Context, rows arrow.RecordBatch) error {
	values := make([]any, rows.NumCols())
	for row := range int(rows.NumRows()) {
		readRow(values, rows, row)
		if err := s.run(ctx, s.insert, values...); err != nil {
			return err
		}
	}
	return nil
}
