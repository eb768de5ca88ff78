// Package system drives Deltaloom and its peers through one workload. Every system but
// Deltaloom in memory commits durably, and a step ends when its effect on the result can be read.
package system

import (
	"context"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/deltaloom/deltaloom/bench/internal/workload"
)

// System is a database that keeps a workload's result.
type System interface {
	// Load creates and fills the tables.
	Load(ctx context.Context) error
	// Build computes the result for the first time.
	Build(ctx context.Context) error
	// Apply takes one step. Rows holds the facts that the step adds, if it adds any.
	Apply(ctx context.Context, step workload.Step, rows arrow.RecordBatch) error
	// Checksums returns the checksum of each result that the system keeps.
	Checksums(ctx context.Context) ([]workload.Checksum, error)
	Close() error
}

// StateReporter is a System that knows how many bytes it keeps besides tables and results.
type StateReporter interface {
	StateBytes(ctx context.Context) (int64, error)
}

// Config is what a system needs besides its workload.
type Config struct {
	// Dir is an empty directory for the system's files.
	Dir string
	// MemoryLimit is Deltaloom's budget in workloads that set none, or 0 for its default.
	MemoryLimit int64
	// PgIVM is the connection string of a PostgreSQL server that has pg_ivm.
	PgIVM string
}

// Open starts the system with one of the names in workload.Systems.
func Open(ctx context.Context, name string, w *workload.Workload, config Config) (System, error) {
	switch name {
	case workload.Deltaloom:
		return openDeltaloom(w, config.Dir, config)
	case workload.InMemory:
		return openDeltaloom(w, ":memory:", config)
	case workload.DuckDB, workload.DuckDBRecompute:
		return openDuckDB(ctx, w, config, name == workload.DuckDBRecompute)
	case workload.SQLite:
		return openSQLite(ctx, w, config)
	case workload.PgIVM:
		return openPgIVM(ctx, w, config)
	case workload.Fsync:
		return openFloor(config)
	}
	return nil, fmt.Errorf("unknown system %q", name)
}

// loadStatements returns the statements that fill w's tables. Series is a format
// for a relation whose column i runs from one number to another.
func loadStatements(w *workload.Workload, series string) []string {
	var statements []string
	for _, table := range w.Tables {
		part := int64(1_000_000)
		if w.LoadAtOnce {
			part = table.Rows
		}
		for first := int64(0); first < table.Rows; first += part {
			statements = append(statements, table.Insert(fmt.Sprintf(series, first, min(first+part, table.Rows)-1)))
		}
	}
	return statements
}

// standardSeries suits every system but SQLite.
const standardSeries = "generate_series(CAST(%d AS bigint), CAST(%d AS bigint)) AS ids(i)"

// insertStatement returns the INSERT ... SELECT of a step's facts.
func insertStatement(w *workload.Workload, step workload.Step) string {
	return w.Facts().Insert(fmt.Sprintf(standardSeries, step.First, step.Last))
}

// destinations returns a place to scan each column of w's result into.
func destinations(w *workload.Workload) []any {
	row := make([]any, len(w.Output))
	for i := range row {
		row[i] = new(any)
	}
	return row
}
