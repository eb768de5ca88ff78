// Package admin does what concerns a database as a whole: opening, checking, repairing and migrating it.
package admin

import (
	"cmp"
	"context"
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/ddl"
	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/engine/internal/refresh"
	"github.com/deltaloom/deltaloom/engine/internal/result"
	"github.com/deltaloom/deltaloom/engine/internal/settings"
	"github.com/deltaloom/deltaloom/engine/internal/statement"
	"github.com/deltaloom/deltaloom/engine/internal/txn"
	"github.com/deltaloom/deltaloom/engine/internal/upgrade"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
	"github.com/deltaloom/deltaloom/state"
)

const (
	// workMemShare is the part of the memory limit that work_mem defaults to.
	workMemShare = 32
	// serverlessShare is the part that the serverless pool defaults to.
	serverlessShare = 4
)

// Open opens the store in a directory, or one in memory.
func Open(dir string, inMemory bool, config *tuning.Config) (_ *statement.Database, err error) {
	store, root, err := state.Open(dir, state.Options{
		FS: config.FS, InMemory: inMemory, MemoryLimit: config.MemoryLimit, ScratchLimit: config.ScratchLimit,
		ChunkRows: config.ChunkRows, PageRows: config.PageRows,
	})
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			_ = store.Close() // the first error says more
		}
	}()
	defer failure.Recover(&err)
	snapshot, err := upgrade.Open(context.Background(), store, root, config.Functions)
	if err != nil {
		return nil, err
	}
	workMem := config.WorkMem
	if workMem == 0 {
		workMem = config.MemoryLimit / workMemShare
	}
	runtime := &refresh.Runtime{Store: store, Functions: config.Functions, Clock: config.Clock, Defaults: settings.Defaults(workMem)}
	runtime.Logger, runtime.Suspended = config.Logger, config.Suspended
	runtime.Progress, runtime.WatchRowsRead = config.Progress, config.WatchRowsRead
	runtime.Serverless = refresh.NewPool(config.ServerlessWorkers, cmp.Or(config.ServerlessMemory, config.MemoryLimit/serverlessShare))
	if records, err := store.Note(); err == nil { // the refresh history is not worth refusing to open for
		runtime.History.Restore(records)
	}
	d := statement.NewDatabase(txn.NewManager(runtime, snapshot), config.Dialect, config.Files)
	d.Transient = inMemory
	if err := d.RedoRefreshes(context.Background()); err != nil {
		return nil, err
	}
	if err := d.RestoreSequences(); err != nil {
		return nil, err
	}
	if err := d.DropTemporarySchemas(context.Background()); err != nil {
		return nil, err
	}
	if !config.Suspended {
		renew(d)
	}
	if !config.NoBackground {
		d.StartBackground()
	}
	return d, nil
}

// renew leaves the tables whose meaning is outdated to be rebuilt. If that cannot be stored, they go on as they were.
func renew(d *statement.Database) {
	if !slices.ContainsFunc(d.Visible().Catalog.Entries(), (*catalog.Entry).WantsRenewal) {
		return
	}
	err := edit(context.Background(), d, func(editor *ddl.Editor) error {
		editor.Renew()
		return nil
	})
	if err != nil {
		d.Logger.Error("dynamic tables with an earlier meaning could not be planned again", "error", err)
	}
}

// edit commits what change does, in a connection of its own.
func edit(ctx context.Context, d *statement.Database, change func(*ddl.Editor) error) error {
	return new(d.NewConn()).EditLocked(ctx, new(result.Output), change)
}
