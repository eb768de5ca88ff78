// Package session runs statements: it holds a connection's settings and open
// transaction, caches plans, and hands each statement to the package that knows it.
package session

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/engine/internal/refresh"
	"github.com/deltaloom/deltaloom/engine/internal/settings"
	"github.com/deltaloom/deltaloom/engine/internal/txn"
	"github.com/deltaloom/deltaloom/internal/files"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/tuning"
	"github.com/deltaloom/deltaloom/sqlparse"
	"github.com/deltaloom/deltaloom/state"
)

const (
	// The cache holds this many texts, none longer than longestCachedText.
	cachedTexts       = 256
	longestCachedText = 8 << 10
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
	cache map[string][]*Statement
}

// Open opens the store in a directory, or one in memory.
func Open(dir string, inMemory bool, config *tuning.Config) (_ *Database, err error) {
	store, root, err := state.Open(dir, state.Options{
		FS: config.FS, InMemory: inMemory, MemoryLimit: config.MemoryLimit, ChunkRows: config.ChunkRows, PageRows: config.PageRows,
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
	definitions, err := catalog.Load(root, config.Functions)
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
		Manager: txn.NewManager(runtime, catalog.Snapshot{Root: root, Catalog: definitions}),
		Dialect: config.Dialect, Files: config.Files, cache: map[string][]*Statement{},
	}
	d.Transient = inMemory
	d.closing, d.stop = context.WithCancel(context.Background())
	if err := d.dropSchemas(context.Background(), context.Background(), catalog.IsTemporarySchema); err != nil {
		return nil, err
	}
	if !config.NoBackground {
		d.StartBackground()
	}
	return d, nil
}

// Parse returns the statements of a text. Those of a recent text keep their plans.
func (d *Database) Parse(text string) ([]*Statement, error) {
	d.mutex.RLock()
	statements, found := d.cache[text]
	d.mutex.RUnlock()
	if found {
		return statements, nil
	}
	statements, err := d.ParseAt(text, sqlerr.Pos{Line: 1, Column: 1})
	if err != nil || len(text) > longestCachedText {
		return statements, err
	}
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if len(d.cache) >= cachedTexts {
		for arbitrary := range d.cache {
			delete(d.cache, arbitrary)
			break
		}
	}
	d.cache[text] = statements
	return statements, nil
}

// ParseAt returns the statements of a text that begins at start in a script.
func (d *Database) ParseAt(text string, start sqlerr.Pos) ([]*Statement, error) {
	nodes, err := d.Dialect.Parse(text, start)
	if err != nil {
		return nil, err
	}
	statements := make([]*Statement, len(nodes))
	for i, node := range nodes {
		statements[i] = &Statement{node: node, isOneOfSeveral: len(nodes) > 1}
	}
	return statements, nil
}
