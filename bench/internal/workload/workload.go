// Package workload defines what the benchmark does: tables whose rows are a
// function of their id, a query, the changes to time, and the answer to expect.
package workload

import (
	"fmt"
	"strings"
	"time"
)

// FullSize is the number of rows for which the targets are set.
const FullSize = 10_000_000

// The systems that run workloads.
const (
	Deltaloom       = "deltaloom"
	InMemory        = "deltaloom-memory"
	DuckDB          = "duckdb"
	DuckDBRecompute = "duckdb-recompute"
	SQLite          = "sqlite"
	PgIVM           = "pg_ivm"
	Fsync           = "fsync"
)

// Systems lists every system, in the order of reports.
var Systems = []string{Deltaloom, InMemory, DuckDB, DuckDBRecompute, SQLite, PgIVM, Fsync}

// Workload is a query over generated tables, and a sequence of changes to them.
type Workload struct {
	Name, Title string
	// Tables begins with the facts, which appends, updates and deletes go to.
	Tables     []Table
	AppendOnly bool
	// Query defines the result. Its first column is unique, or is so given RestOfKey.
	Query string
	// RestOfKey, if set, is a condition that a look-up needs besides the first column.
	RestOfKey string
	// Output is the result's columns.
	Output []Column
	// Views is the number of results that Deltaloom keeps.
	Views int
	// Statements holds the SQL of each kind of change but appends. $1 and $2 are the first and last id.
	Statements map[Kind]string
	// DuckDB and SQLite are the maintenance that a user of those would write.
	DuckDB HandWritten
	SQLite []string
	// Cases run in order, after the result is built.
	Cases []Case
	// MemoryLimit is Deltaloom's budget, or 0 for its default.
	MemoryLimit int64
	// LoadAtOnce loads each table with a single statement.
	LoadAtOnce bool
	// Long workloads run only on request.
	Long bool

	// answer passes on each row of the result, given the steps taken since the load.
	answer func(steps []Step, emit func(row ...int64))
}

// HandWritten is incremental maintenance in SQL.
type HandWritten struct {
	// Query is the workload's query with the types that suit the peer best.
	Query string
	// Before and After run around the write of each kind of change, with the same parameters.
	Before, After map[Kind][]string
}

// Facts returns the large table.
func (w *Workload) Facts() Table { return w.Tables[0] }

// Lookup returns the query that reads one row of a result by its key.
func (w *Workload) Lookup(result string) string {
	query := fmt.Sprintf("SELECT %s FROM %s WHERE %s = $1", strings.Join(names(w.Output), ", "), result, w.Output[0].Name)
	if w.RestOfKey != "" {
		query += " AND " + w.RestOfKey
	}
	return query
}

// Kind is a kind of step.
type Kind int

// The kinds of step.
const (
	// Append adds facts in one transaction.
	Append Kind = iota
	// Update and Delete change a range of facts.
	Update
	Delete
	// Recategorize moves a range of products to other categories.
	Recategorize
	// Commit adds facts in a transaction each, from Writers goroutines.
	Commit
	// InsertAndRefresh adds facts by the text of an INSERT ... SELECT, which a REFRESH follows.
	InsertAndRefresh
	// Lookup reads one row of the result.
	Lookup
)

// Case is a step to repeat and time.
type Case struct {
	Name string
	Kind Kind
	// Rows is the size of one step.
	Rows    int64
	Writers int
	// SameRows makes every step change the same rows.
	SameRows bool
	// Steps is the most repetitions. A system makes fewer if it runs out of time.
	Steps int
	// Budget, if set, replaces the run's time for a case.
	Budget time.Duration
	// Peers are the systems that run the case besides Deltaloom.
	Peers []string
}

// Step is one repetition of a case, on the ids from First to Last.
type Step struct {
	Kind        Kind
	First, Last int64
	Writers     int
	// Key is the key of a row of the result.
	Key any
}

// Script hands out steps. Updates and deletes move up through the loaded rows and never meet a deleted one.
type Script struct {
	workload                      *Workload
	appended, changed, dimensions int64
	taken                         int64
}

// NewScript returns the script of a workload that was just loaded.
func NewScript(w *Workload) Script { return Script{workload: w, appended: w.Facts().Rows} }

// Next returns the next step of c.
func (s *Script) Next(c Case) Step {
	cursor := &s.appended
	switch {
	case c.SameRows, c.Kind == Lookup:
		cursor = new(int64)
	case c.Kind == Update, c.Kind == Delete:
		cursor = &s.changed
	case c.Kind == Recategorize:
		cursor = &s.dimensions
	}
	step := Step{Kind: c.Kind, First: *cursor, Last: *cursor + c.Rows - 1, Writers: c.Writers}
	*cursor += c.Rows
	s.taken++
	step.Key = s.workload.Key(s.taken)
	return step
}

// Key returns the nth of a scattered sequence of keys that the result was built with.
func (w *Workload) Key(n int64) any {
	key := w.Output[0]
	number := scatter(n, 11) % key.Distinct
	if key.Prefix != "" {
		return key.text(number)
	}
	return number
}
