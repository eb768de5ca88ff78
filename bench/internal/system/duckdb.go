package system

import (
	"context"
	"database/sql/driver"
	"errors"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/duckdb/duckdb-go/v2"

	"github.com/deltaloom/deltaloom/bench/internal/workload"
)

// appenderRows is about where a scan of the record overtakes the appender.
const appenderRows = 2000

// duckDB maintains the result with hand-written SQL, or computes it again after
// each write. Its tables have no keys, whose indexes would only slow it.
type duckDB struct {
	*connection
	recompute bool
	appender  *duckdb.Appender
	incoming  *recordSource
}

func openDuckDB(ctx context.Context, w *workload.Workload, config Config, recompute bool) (System, error) {
	source := fmt.Sprintf("%s?threads=%d&checkpoint_threshold=4GB", filepath.Join(config.Dir, "data.duckdb"), runtime.GOMAXPROCS(0))
	c, err := connect(ctx, w, "duckdb", source)
	if err != nil {
		return nil, err
	}
	return &duckDB{connection: c, recompute: recompute, incoming: &recordSource{}}, nil
}

func (d *duckDB) Load(ctx context.Context) error {
	if err := d.createTables(ctx, "bigint", false); err != nil {
		return err
	}
	if err := d.runOnce(ctx, append(loadStatements(d.w, standardSeries), "CHECKPOINT")...); err != nil {
		return err
	}
	if err := d.registerIncoming(); err != nil {
		return err
	}
	return d.conn.Raw(func(conn any) (err error) {
		d.appender, err = duckdb.NewAppenderFromConn(conn.(driver.Conn), "", d.w.Facts().Name)
		return err
	})
}

func (d *duckDB) Build(ctx context.Context) error {
	return d.runOnce(ctx, "CREATE OR REPLACE TABLE result AS "+d.w.DuckDB.Query)
}

func (d *duckDB) Apply(ctx context.Context, step workload.Step, rows arrow.RecordBatch) error {
	return d.transact(ctx, func() error {
		if d.recompute {
			return errors.Join(d.write(ctx, step, rows), d.Build(ctx))
		}
		kind := step.Kind
		if kind == workload.InsertAndRefresh {
			kind = workload.Append
		}
		if err := d.runOnRange(ctx, step, d.w.DuckDB.Before[kind]...); err != nil {
			return err
		}
		if err := d.write(ctx, step, rows); err != nil {
			return err
		}
		return d.runOnRange(ctx, step, d.w.DuckDB.After[kind]...)
	})
}

func (d *duckDB) runOnRange(ctx context.Context, step workload.Step, statements ...string) error {
	for _, statement := range statements {
		var args []any
		if strings.Contains(statement, "$1") {
			args = []any{step.First, step.Last}
		}
		if err := d.run(ctx, statement, args...); err != nil {
			return err
		}
	}
	return nil
}

func (d *duckDB) write(ctx context.Context, step workload.Step, rows arrow.RecordBatch) error {
	if step.Kind == workload.InsertAndRefresh {
		return d.runOnce(ctx, insertStatement(d.w, step))
	}
	if step.Kind != workload.Append {
		return d.runOnRange(ctx, step, d.w.Statements[step.Kind])
	}
	if rows.NumRows() > appenderRows {
		d.incoming.rows, d.incoming.next = rows, 0
		return d.run(ctx, "INSERT INTO "+d.w.Facts().Name+" SELECT * FROM incoming()")
	}
	values := make([]driver.Value, rows.NumCols())
	for row := range int(rows.NumRows()) {
		readRow(values, rows, row)
		if err := d.appender.AppendRow(values...); err != nil {
			return err
		}
	}
	return d.appender.Flush()
}

func (d *duckDB) Close() error {
	var err error
	if d.appender != nil {
		err = d.appender.Close()
	}
	return errors.Join(err, d.connection.Close())
}

// registerIncoming defines incoming(), which reads the record of the current step.
func (d *duckDB) registerIncoming() error {
	for _, column := range d.w.Facts().Columns {
		kind := duckdb.TYPE_BIGINT
		if column.Prefix != "" {
			kind = duckdb.TYPE_VARCHAR
		}
		info, err := duckdb.NewTypeInfo(kind)
		if err != nil {
			return err
		}
		d.incoming.columns = append(d.incoming.columns, duckdb.ColumnInfo{Name: column.Name, T: info})
	}
	return duckdb.RegisterTableUDF(d.conn, "incoming", duckdb.ChunkTableFunction{
		BindArguments: func(map[string]any, ...any) (duckdb.ChunkTableSource, error) { return d.incoming, nil },
	})
}

// recordSource feeds a record to DuckDB a chunk at a time.
type recordSource struct {
	columns []duckdb.ColumnInfo
	rows    arrow.RecordBatch
	next    int
}

func (s *recordSource) ColumnInfos() []duckdb.ColumnInfo     { return s.columns }
func (s *recordSource) Cardinality() *duckdb.CardinalityInfo { return nil }
func (s *recordSource) Init()                                {}

func (s *recordSource) FillChunk(chunk duckdb.DataChunk) error {
	size := min(duckdb.GetDataChunkCapacity(), int(s.rows.NumRows())-s.next)
	for i, column := range s.rows.Columns() {
		numbers, isNumber := column.(*array.Int64)
		for row := range size {
			var err error
			if isNumber && numbers.IsValid(s.next+row) {
				err = duckdb.SetChunkValue(chunk, i, row, numbers.Value(s.next+row))
			} else {
				err = chunk.SetValue(i, row, cell(column, s.next+row))
			}
			if err != nil {
				return err
			}
		}
	}
	s.next += size
	return chunk.SetSize(size)
}
