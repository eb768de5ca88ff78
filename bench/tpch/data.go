package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	_ "github.com/duckdb/duckdb-go/v2"

	"github.com/deltaloom/deltaloom/engine"
)

type table struct {
	name, primaryKey string
	// A table changes in ranges of the column key, which come from the values in
	// keysFrom. As in TPC-H's refresh functions, the oldest rows go and new ones arrive.
	key, keysFrom string
}

const (
	orderKeys = "SELECT o_orderkey FROM orders"
	partKeys  = "SELECT p_partkey FROM part"
)

var tables = []table{
	{name: "region", primaryKey: "r_regionkey"},
	{name: "nation", primaryKey: "n_nationkey"},
	{name: "supplier", primaryKey: "s_suppkey"},
	{name: "customer", primaryKey: "c_custkey"},
	{name: "part", primaryKey: "p_partkey"},
	{name: "partsupp", primaryKey: "ps_partkey, ps_suppkey", key: "ps_partkey", keysFrom: partKeys},
	{name: "lineitem", primaryKey: "l_orderkey, l_linenumber", key: "l_orderkey", keysFrom: orderKeys},
	{name: "orders", primaryKey: "o_orderkey", key: "o_orderkey", keysFrom: orderKeys},
}

// duckDB has the reference copy of the data. Its tables have no keys, whose indexes would only slow it.
type duckDB struct {
	*sql.DB
	dir string
	// rounds has the changes to each table, by round.
	rounds [][]change
}

// change is what one round does to one table, in statements that both systems accept.
type change struct{ insert, remove string }

func quoted(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

func (d *duckDB) exec(ctx context.Context, format string, args ...any) error {
	_, err := d.ExecContext(ctx, fmt.Sprintf(format, args...))
	return err
}

// export writes a query's rows to a file, and returns the statement that adds them to a table.
func (d *duckDB) export(ctx context.Context, query, file, into string) (string, error) {
	path := quoted(filepath.Join(d.dir, file))
	return fmt.Sprintf("COPY %s FROM %s (FORMAT csv, HEADER true)", into, path), d.exec(ctx, "COPY (%s) TO %s (FORMAT csv, HEADER true)", query, path)
}

// generate makes the data, and sets aside the rows that the rounds will insert.
func generate(ctx context.Context, dir string, o options) (_ *duckDB, err error) {
	source := fmt.Sprintf("%s?threads=%d&checkpoint_threshold=4GB&autoinstall_known_extensions=false", filepath.Join(dir, "data.duckdb"), runtime.GOMAXPROCS(0))
	db, err := sql.Open("duckdb", source)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			err = errors.Join(err, db.Close())
		}
	}()
	// Temporary tables belong to a connection.
	db.SetMaxOpenConns(1)
	d := &duckDB{DB: db, dir: dir, rounds: make([][]change, o.rounds)}
	if err := d.exec(ctx, "CALL dbgen(sf = %g)", o.scale); err != nil {
		return nil, err
	}
	for _, t := range tables {
		if t.key != "" {
			if err := d.setAside(ctx, t, o); err != nil {
				return nil, fmt.Errorf("preparing the changes to %s: %w", t.name, err)
			}
		}
	}
	return d, d.exec(ctx, "CHECKPOINT")
}

func (d *duckDB) setAside(ctx context.Context, t table, o options) error {
	keys, err := d.integers(ctx, t.keysFrom+" ORDER BY 1")
	if err != nil {
		return err
	}
	step := max(int(float64(len(keys))*o.change), 1)
	if 2*o.rounds*step > len(keys) {
		return errors.New("the scale is too small for so many rounds")
	}
	held := keys[len(keys)-o.rounds*step:]
	for round := range o.rounds {
		among := func(keys []int64) string {
			return fmt.Sprintf("FROM %s WHERE %s BETWEEN %d AND %d", t.name, t.key, keys[round*step], keys[(round+1)*step-1])
		}
		insert, err := d.export(ctx, "SELECT * "+among(held), fmt.Sprintf("%s-%d.csv", t.name, round), t.name)
		if err != nil {
			return err
		}
		d.rounds[round] = append(d.rounds[round], change{insert: insert, remove: "DELETE " + among(keys)})
	}
	return d.exec(ctx, "DELETE FROM %s WHERE %s >= %d", t.name, t.key, held[0])
}

func (d *duckDB) integers(ctx context.Context, query string) (values []int64, err error) {
	rows, err := d.QueryContext(ctx, query)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, rows.Close()) }()
	for rows.Next() {
		var value int64
		if err := rows.Scan(&value); err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, rows.Err()
}

// load opens Deltaloom with a copy of DuckDB's tables.
func load(ctx context.Context, dir string, duck *duckDB, o options) (*engine.DB, error) {
	var settings []engine.Option
	if o.memory != 0 {
		settings = append(settings, engine.WithMemoryLimit(o.memory<<20))
	}
	loom, err := engine.Open(filepath.Join(dir, "deltaloom"), settings...)
	if err != nil {
		return nil, err
	}
	for _, t := range tables {
		if err := copyTable(ctx, duck, loom, t); err != nil {
			return nil, errors.Join(fmt.Errorf("loading %s: %w", t.name, err), loom.Close())
		}
	}
	return loom, nil
}

func copyTable(ctx context.Context, duck *duckDB, loom *engine.DB, t table) error {
	const describe = `SELECT string_agg(column_name || ' ' || data_type || ' NOT NULL', ', ' ORDER BY ordinal_position)
		FROM information_schema.columns WHERE table_name = $1`
	var columns string
	if err := duck.QueryRowContext(ctx, describe, t.name).Scan(&columns); err != nil {
		return err
	}
	file := t.name + ".csv"
	insert, err := duck.export(ctx, "SELECT * FROM "+t.name, file, t.name)
	if err != nil {
		return err
	}
	if _, err := loom.Exec(ctx, fmt.Sprintf("CREATE TABLE %s (%s, PRIMARY KEY (%s)); %s", t.name, columns, t.primaryKey, insert)); err != nil {
		return err
	}
	return os.Remove(filepath.Join(duck.dir, file))
}

// applyRound makes one round's changes in both systems, and returns how long Deltaloom took.
func applyRound(ctx context.Context, duck *duckDB, loom *engine.DB, round int) (time.Duration, error) {
	var script strings.Builder
	for _, c := range duck.rounds[round] {
		fmt.Fprintf(&script, "%s; %s; ", c.insert, c.remove)
	}
	if err := duck.exec(ctx, "BEGIN; %s COMMIT", &script); err != nil {
		return 0, err
	}
	return timed(func() error {
		_, err := loom.Exec(ctx, "BEGIN; "+script.String()+"COMMIT")
		return err
	})
}
