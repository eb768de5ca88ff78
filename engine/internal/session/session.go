package session

import (
	"context"
	"fmt"
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/ddl"
	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/engine/internal/settings"
	"github.com/deltaloom/deltaloom/engine/internal/txn"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// Session is one connection's state, for one goroutine at a time.
type Session struct {
	Restrictions
	Dialect sqlparse.Dialect

	db *Database
	// RESET goes back to defaults.
	settings, defaults *settings.Settings
	// block is nil unless a transaction is open.
	block *block
	// temporary names the schema of temporary objects, once there has been one.
	temporary string
}

// NewSession returns a session with the default settings.
func (d *Database) NewSession() Session {
	return Session{Dialect: d.Dialect, db: d, settings: d.Defaults, defaults: d.Defaults}
}

// Close rolls back an open transaction and drops temporary objects.
func (s *Session) Close() error {
	s.Rollback()
	if s.temporary == "" || s.db.IsClosed() {
		return nil
	}
	db, schema := s.db, s.temporary
	s.temporary = ""
	matches := func(candidate string) bool { return candidate == schema }
	noWait, cancel := context.WithCancel(context.Background())
	cancel()
	err := db.dropSchemas(noWait, context.Background(), matches)
	if sqlerr.CodeOf(err) != sqlerr.QueryCanceled {
		return err
	}
	// The writer may be this very goroutine. If the attempt fails, opening the database cleans up.
	go func() { _ = db.dropSchemas(context.Background(), context.Background(), matches) }()
	return nil
}

// dropSchemas drops temporary objects, waiting for the writer lock until wait ends.
func (d *Database) dropSchemas(wait, ctx context.Context, matches func(schema string) bool) (err error) {
	defer failure.Recover(&err)
	tx := d.Begin()
	defer tx.Rollback()
	if !slices.ContainsFunc(tx.Catalog.Entries(), func(entry *catalog.Entry) bool { return matches(entry.Schema) }) {
		return nil
	}
	if err := tx.Lock(wait); err != nil {
		return err
	}
	x := &execution{Session: new(d.NewSession()), ctx: ctx, tx: &tx}
	editor := x.editor()
	if err := editor.DropSchemas(matches); err != nil {
		return err
	}
	tx.Restructure(editor.Snapshot)
	_, err = tx.Commit(ctx)
	return err
}

func (s *Session) namespace() catalog.Namespace {
	return catalog.Namespace{SearchPath: s.settings.SearchPath, Temporary: s.temporary}
}

// needTemporarySchema gives the session its own schema if a statement creates something there.
func (s *Session) needTemporarySchema(statement sqlparse.Statement) {
	needed := false
	switch node := statement.(type) {
	case *sqlparse.CreateTable:
		needed = node.Temporary || node.Name.Schema == catalog.TemporarySchema
	case *sqlparse.CreateView:
		needed = node.Temporary || node.Name.Schema == catalog.TemporarySchema
	case *sqlparse.CreateDynamicTable:
		needed = node.Name.Schema == catalog.TemporarySchema
	}
	if needed && s.temporary == "" {
		s.temporary = fmt.Sprintf("%s_%d", catalog.TemporarySchema, s.db.temporarySchemas.Add(1))
	}
}

// Execute runs a statement and describes its outcome in out.
func (s *Session) Execute(ctx context.Context, statement *Statement, args []any, out *Output) error {
	node := statement.node
	if len(args) != 0 && !statement.isOneOfSeveral && !isPlanned(node) {
		return s.Abort(errArgumentCount(0, len(args)))
	}
	if control, ok := node.(*sqlparse.Transaction); ok {
		return s.Abort(sqlerr.Locate(s.control(ctx, control, out), node.Pos()))
	}
	command, writes := describe(node)
	out.Command = command
	if writes && s.builds(node) {
		return s.transactOnline(ctx, out, func(x *execution) error { return x.run(statement, args) })
	}
	return s.transact(ctx, writes, out, func(x *execution) error { return x.run(statement, args) })
}

// execution is the running of one statement.
type execution struct {
	*Session
	ctx context.Context
	// cancel ends ctx. It is nil once a stream of rows has taken that over.
	cancel context.CancelFunc
	tx     *txn.Tx
	env    expr.Env
	out    *Output
	// own is the transaction of a statement outside any block.
	own txn.Tx
	// These are fields so that a small statement makes one allocation for them all.
	limited   untilClosed
	reading   reading
	fewParams [2]*vector.Vector
}

// transact runs body in the open transaction, or else in one of its own.
func (s *Session) transact(ctx context.Context, writes bool, out *Output, body func(*execution) error) (err error) {
	if err := s.checkUsable(ctx); err != nil {
		return s.Abort(err)
	}
	x := &execution{Session: s, out: out}
	x.limited.Context, x.cancel = s.settings.Limit(ctx)
	x.limited.db, x.ctx = s.db, &x.limited
	defer func() {
		if cause := recover(); cause != nil {
			err = failure.FromPanic(cause)
		}
		err = s.Abort(failure.Classify(x.ctx, err))
		x.own.Rollback()
		s.rest()
		if x.cancel != nil {
			x.cancel()
		}
	}()
	if err := x.enter(writes); err != nil {
		return err
	}
	out.Zone = s.settings.Zone
	if err := body(x); err != nil || s.block != nil {
		return err
	}
	out.Version, err = x.own.Commit(x.ctx)
	return err
}

func (s *Session) checkUsable(ctx context.Context) error {
	switch {
	case s.db.IsClosed():
		return failure.ErrClosed
	case s.HasFailed():
		return errAborted
	}
	return settings.Canceled(ctx)
}

// enter gives the execution its transaction, with the writer lock if it writes.
func (x *execution) enter(writes bool) error {
	if x.block == nil {
		x.own = x.db.Begin()
		x.tx = &x.own
	} else {
		x.tx = &x.block.tx
		x.tx.Work()
	}
	x.env = expr.Env{Context: x.ctx, Now: x.settings.Now(x.tx.Now), Zone: x.settings.Zone, Functions: x.db.Functions}
	if writes {
		if err := x.checkWritable(x.out.Command); err != nil {
			return err
		}
		return x.tx.Lock(x.ctx)
	}
	return nil
}

// pin fixes the snapshot of a transaction block, which its first use of the database does.
func (x *execution) pin() {
	if x.block != nil {
		x.tx.Pin()
	}
}

func (x *execution) resolver() *catalog.Resolver {
	resolver := x.resolverOf(x.tx.Snapshot)
	resolver.Context = x.ctx
	return resolver
}

func (s *Session) resolverOf(snapshot catalog.Snapshot) *catalog.Resolver {
	return &catalog.Resolver{Snapshot: snapshot, Namespace: s.namespace()}
}

func (x *execution) editor() *ddl.Editor {
	return &ddl.Editor{
		Runtime: x.db.Runtime, Snapshot: x.tx.Snapshot, Context: x.ctx, Settings: x.settings,
		Namespace: x.namespace(), Env: &x.env, Files: x.describeFile, Version: x.tx.EditVersion(),
	}
}
