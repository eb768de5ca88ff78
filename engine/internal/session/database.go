// Package session runs statements: it holds a connection's settings and open
// transaction, caches plans, and hands each statement to the package that knows it.
package session

import (
	"cmp"
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/engine/internal/refresh"
	"github.com/deltaloom/deltaloom/engine/internal/settings"
	"github.com/deltaloom/deltaloom/engine/internal/txn"
	"github.com/deltaloom/deltaloom/engine/internal/upgrade"
	"github.com/deltaloom/deltaloom/internal/files"
	"github.com/deltaloom/deltaloom/internal/tuning"
	"github.com/deltaloom/deltaloom/sqlparse"
	"github.com/deltaloom/deltaloom/state"
)

const (
	// workMemShare is the part of the memory limit that work_mem defaults to.
	workMemShare = 32
	// serverlessShare is the part that the serverless pool defaults to.
	serverlessShare = 4
)

// Database is what all sessions share. It is safe for concurrent use.
type Database struct {
	*txn.Manager
	Dialect sqlparse.Dialect
	Files   files.Access

	// Calls counts the calls of the API that use a session, and FailedCalls those that fail.
	Calls, FailedCalls atomic.Int64

	temporarySchemas atomic.Uint64
	holders          holders
	closing          context.Context
	stop             context.CancelFunc

	mutex sync.RWMutex
	cache map[cachedText][]*Statement
}

// Open opens the store in a directory, or one in memory.
func Open(dir string, inMemory bool, config *tuning.Config) (_ *Database, err error) {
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
	d := &Database{
		Manager: txn.NewManager(runtime, snapshot),
		Dialect: config.Dialect, Files: config.Files, cache: map[cachedText][]*Statement{},
	}
	d.Transient = inMemory
	if err := d.RestoreSequences(); err != nil {
		return nil, err
	}
	d.closing, d.stop = context.WithCancel(context.Background())
	if err := d.dropSchemas(context.Background(), context.Background(), catalog.IsTemporarySchema); err != nil {
		return nil, err
	}
	if !config.Suspended {
		d.renew()
	}
	if !config.NoBackground {
		d.StartBackground()
	}
	return d, nil
}

// renew leaves the tables whose meaning is outdated to be rebuilt. If that cannot be stored, they go on as they were.
func (d *Database) renew() {
	if !slices.ContainsFunc(d.Visible().Catalog.DynamicTables(), func(e *catalog.Entry) bool { return e.Dynamic.WantsRenewal() }) {
		return
	}
	s := d.NewSession()
	err := s.transact(context.Background(), true, &Output{}, func(x *execution) error {
		editor := x.editor()
		editor.Renew()
		x.tx.Restructure(editor.Snapshot)
		return nil
	})
	if err != nil {
		d.Logger.Error("dynamic tables with an earlier meaning could not be planned again", "error", err)
	}
}
