package system

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/deltaloom/deltaloom/bench/internal/workload"
	"github.com/deltaloom/deltaloom/engine"
)

// deltaloom keeps dynamic tables with default options. Writers do not wait for
// those, so each step ends with a look-up, which first brings the table up to date.
type deltaloom struct {
	w       *workload.Workload
	db      *engine.DB
	results []string
	lookups []*engine.Stmt
	changes map[workload.Kind]*engine.Stmt
	row     []any
}

func openDeltaloom(w *workload.Workload, dir string, config Config) (System, error) {
	var options []engine.Option
	if limit := cmp.Or(w.MemoryLimit, config.MemoryLimit); limit != 0 {
		options = append(options, engine.WithMemoryLimit(limit))
	}
	db, err := engine.Open(dir, options...)
	if err != nil {
		return nil, err
	}
	return &deltaloom{w: w, db: db, changes: map[workload.Kind]*engine.Stmt{}, row: destinations(w)}, nil
}

func (d *deltaloom) Load(ctx context.Context) error {
	var statements []string
	for _, table := range d.w.Tables {
		statements = append(statements, table.Create("bigint", true))
	}
	if d.w.AppendOnly {
		statements[0] += " WITH (append_only = true)"
	}
	for _, statement := range append(statements, loadStatements(d.w, standardSeries)...) {
		if _, err := d.db.Exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

func (d *deltaloom) Build(ctx context.Context) error {
	for view := range d.w.Views {
		result := fmt.Sprintf("result_%d", view)
		if _, err := d.db.Exec(ctx, "CREATE DYNAMIC TABLE "+result+" AS "+d.w.Query); err != nil {
			return err
		}
		lookup, err := d.db.Prepare(ctx, d.w.Lookup(result))
		if err != nil {
			return err
		}
		d.results, d.lookups = append(d.results, result), append(d.lookups, lookup)
	}
	return d.lookUp(ctx, workload.Step{Key: d.w.Key(0)})
}

func (d *deltaloom) Apply(ctx context.Context, step workload.Step, rows arrow.RecordBatch) error {
	var err error
	switch step.Kind {
	case workload.Lookup:
	case workload.Append:
		_, err = d.db.Append(ctx, d.w.Facts().Name, rows)
	case workload.Commit:
		err = d.commitEach(ctx, rows, step.Writers)
	case workload.InsertAndRefresh:
		err = d.runScript(ctx, insertStatement(d.w, step)+"; REFRESH TABLE "+d.results[0]+";")
	default:
		err = d.change(ctx, step)
	}
	if err != nil {
		return err
	}
	return d.lookUp(ctx, step)
}

// runScript runs SQL text as the shell does.
func (d *deltaloom) runScript(ctx context.Context, script string) error {
	session := d.db.Session()
	err := session.RunScript(ctx, strings.NewReader(script), (*engine.Rows).Close)
	return errors.Join(err, session.Close())
}

func (d *deltaloom) change(ctx context.Context, step workload.Step) error {
	if d.changes[step.Kind] == nil {
		statement, err := d.db.Prepare(ctx, d.w.Statements[step.Kind])
		if err != nil {
			return err
		}
		d.changes[step.Kind] = statement
	}
	_, err := d.changes[step.Kind].Exec(ctx, step.First, step.Last)
	return err
}

func (d *deltaloom) commitEach(ctx context.Context, rows arrow.RecordBatch, writers int) error {
	errs := make([]error, writers)
	var running sync.WaitGroup
	for writer := range writers {
		running.Go(func() {
			for row := int64(writer); row < rows.NumRows() && errs[writer] == nil; row += int64(writers) {
				_, errs[writer] = d.db.Append(ctx, d.w.Facts().Name, rows.NewSlice(row, row+1))
			}
		})
	}
	running.Wait()
	return cmp.Or(errs...)
}

// lookUp accepts a missing row after a write, which may have deleted it.
func (d *deltaloom) lookUp(ctx context.Context, step workload.Step) error {
	for _, lookup := range d.lookups {
		err := lookup.QueryRow(ctx, step.Key).Scan(d.row...)
		if err != nil && (step.Kind == workload.Lookup || !errors.Is(err, engine.ErrNoRows)) {
			return err
		}
	}
	return nil
}

func (d *deltaloom) Checksums(ctx context.Context) ([]workload.Checksum, error) {
	sums := make([]workload.Checksum, len(d.results))
	for i, result := range d.results {
		if err := d.db.QueryRow(ctx, d.w.ChecksumQuery(result)).Scan(&sums[i].Rows, &sums[i].Hash); err != nil {
			return nil, err
		}
	}
	return sums, nil
}

func (d *deltaloom) StateBytes(ctx context.Context) (bytes int64, err error) {
	err = d.db.QueryRow(ctx, "SELECT max(state_bytes) FROM system.dynamic_tables").Scan(&bytes)
	return bytes, err
}

func (d *deltaloom) Close() error { return d.db.Close() }
