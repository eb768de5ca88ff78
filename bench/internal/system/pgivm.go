package system

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	_ "github.com/jackc/pgx/v5/stdlib" // The driver.

	"github.com/deltaloom/deltaloom/bench/internal/workload"
)

// pgIVM works in a schema of its own, which it drops at the end.
type pgIVM struct {
	*connection
	schema string
}

func openPgIVM(ctx context.Context, w *workload.Workload, config Config) (System, error) {
	if config.PgIVM == "" {
		return nil, errors.New("pg_ivm needs the address of a server")
	}
	c, err := connect(ctx, w, "pgx", config.PgIVM)
	if err != nil {
		return nil, err
	}
	p := &pgIVM{connection: c, schema: "deltaloom_bench_" + strings.ToLower(rand.Text())}
	if _, err := c.conn.ExecContext(ctx, "SELECT 'pgivm.create_immv'::regproc"); err != nil {
		return nil, errors.Join(fmt.Errorf("the database needs the extension pg_ivm: %w", err), c.Close())
	}
	if err := c.runOnce(ctx, "CREATE SCHEMA "+p.schema, "SET search_path = "+p.schema, "SET synchronous_commit = on"); err != nil {
		return nil, errors.Join(err, c.Close())
	}
	return p, nil
}

func (p *pgIVM) Load(ctx context.Context) error {
	if err := p.createTables(ctx, "bigint", true); err != nil {
		return err
	}
	statements := loadStatements(p.w, standardSeries)
	for _, table := range p.w.Tables {
		statements = append(statements, "VACUUM ANALYZE "+table.Name)
	}
	return p.runOnce(ctx, statements...)
}

func (p *pgIVM) Build(ctx context.Context) error {
	return p.run(ctx, "SELECT pgivm.create_immv('result', $1)", p.w.Query)
}

// Apply sends appended rows as one statement, since pg_ivm works once per statement.
func (p *pgIVM) Apply(ctx context.Context, step workload.Step, rows arrow.RecordBatch) error {
	if step.Kind != workload.Append {
		return p.run(ctx, p.w.Statements[step.Kind], step.First, step.Last)
	}
	var tuples []string
	var values []any
	places := make([]string, rows.NumCols())
	for row := range int(rows.NumRows()) {
		for i, column := range rows.Columns() {
			values = append(values, cell(column, row))
			places[i] = fmt.Sprintf("$%d", len(values))
		}
		tuples = append(tuples, "("+strings.Join(places, ", ")+")")
	}
	return p.run(ctx, "INSERT INTO "+p.w.Facts().Name+" VALUES "+strings.Join(tuples, ", "), values...)
}

func (p *pgIVM) Close() error {
	return errors.Join(p.runOnce(context.Background(), "DROP SCHEMA "+p.schema+" CASCADE"), p.connection.Close())
}
