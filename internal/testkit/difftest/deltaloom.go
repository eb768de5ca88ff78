package difftest

import (
	"context"
	"errors"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
	"github.com/deltaloom/deltaloom/internal/testkit/difftest/script"
)

// statementTimeout turns an endless loop into a failure that can be shrunk.
const statementTimeout = 2 * time.Minute

// Deltaloom is the side under test: one session, with no background work.
type Deltaloom struct {
	// Now is the database's clock.
	Now time.Time

	options []engine.Option
	db      *engine.DB
	session *engine.Session
}

// OpenDeltaloom opens or creates the database that fs holds.
func OpenDeltaloom(fs vfs.FS, settings script.Settings) (*Deltaloom, error) {
	d := &Deltaloom{options: []engine.Option{tuning.With(tuning.Knobs{
		FS: fs, ChunkRows: settings.ChunkRows, PageRows: settings.PageRows, WorkMem: int64(settings.WorkMem), NoBackground: true,
	})}}
	d.Now = script.Epoch
	d.options = append(d.options, engine.WithClock(func() time.Time { return d.Now }))
	if settings.MemoryLimit != 0 {
		// Set directly, since the public option may refuse a limit this small.
		d.options = append(d.options, tuning.Func(func(config *tuning.Config) error {
			config.MemoryLimit = int64(settings.MemoryLimit)
			return nil
		}))
	}
	return d, d.open()
}

func (d *Deltaloom) open() error {
	db, err := engine.Open("db", d.options...)
	if err != nil {
		return err
	}
	d.db, d.session = db, db.Session()
	return nil
}

// Close closes the database, if it is open.
func (d *Deltaloom) Close() error {
	db := d.db
	if db == nil {
		return nil
	}
	d.db = nil
	return errors.Join(d.session.Close(), db.Close())
}

// Reopen closes the database and opens it again.
func (d *Deltaloom) Reopen() error {
	if err := d.Close(); err != nil {
		return err
	}
	return d.open()
}

// InTransaction reports whether a transaction is open, failed or not.
func (d *Deltaloom) InTransaction() bool { return d.session.InTransaction() }

// Run executes one statement.
func (d *Deltaloom) Run(sql string) (Result, error) {
	ctx, cancel := context.WithTimeout(context.Background(), statementTimeout)
	defer cancel()
	rows, err := d.session.Query(ctx, sql)
	if err != nil {
		return Result{}, err
	}
	var result Result
	for _, column := range rows.Columns() {
		result.Names, result.Types = append(result.Names, column.Name), append(result.Types, plainType(column.Type))
	}
	for rows.Next() {
		result.addRow(rows.Text)
	}
	result.Affected = rows.Result().RowsAffected
	return result, errors.Join(rows.Err(), rows.Close())
}

// RunPlain executes a query without letting a dynamic table answer it.
func (d *Deltaloom) RunPlain(sql string) (Result, error) {
	if _, err := d.Run("SET enable_query_rewrite = off"); err != nil {
		return Result{}, err
	}
	result, err := d.Run(sql)
	_, _ = d.Run("RESET enable_query_rewrite") // if it fails, so has the transaction, which undoes the SET
	return result, err
}
