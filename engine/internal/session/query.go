package session

import (
	"errors"
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/pgcatalog"
	"github.com/deltaloom/deltaloom/engine/internal/refresh"
	"github.com/deltaloom/deltaloom/engine/internal/system"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/operators"
)

const (
	// A result that is estimated at no more than smallResult rows is computed at
	// once, which spares it a goroutine.
	smallResult = 2 * vector.BatchSize
	// largestBuffer is the number of rows at which such a result starts again as a stream.
	largestBuffer = 32 * vector.BatchSize
	// largestBufferBytes is the size at which it does.
	largestBufferBytes = 8 << 20
	// So that wide rows are seldom computed twice, a small result that may have more than
	// fewRows of them is a stream from the start, of which readAheadBytes are read at once.
	fewRows        = 64
	readAheadBytes = 2 << 20
)

// reading is what one run of a plan reads. It outlives the statement if the rows stream.
type reading struct {
	operators.Context
	current, lagging catalog.Snapshot
	system           map[uint64]*vector.Batch
	changes          map[uint64]operators.Source
	files            []describedFile
	described        pgcatalog.View
}

func (r *reading) source(id uint64) (operators.Source, error) {
	if id >= catalog.FirstFileID {
		return operators.Source{Stream: r.files[id-catalog.FirstFileID].Scan}, nil
	}
	if isGroups(id) {
		return r.groups(id - groupsBit)
	}
	if catalog.IsChangesCall(id) {
		return r.changes[id], nil
	}
	if rows := r.system[id]; rows != nil {
		return operators.Source{Rows: rows}, nil
	}
	if r.lagging != r.current {
		if dynamic := r.current.Catalog.Entry(id).Dynamic; dynamic != nil && !dynamic.IsAlwaysFresh() {
			return refresh.SourceOf(r.lagging, id)
		}
	}
	return refresh.SourceOf(r.current, id)
}

// read catches up the tables that a plan needs fresh, and returns what it is to run with.
func (x *execution) read(c *compiled) (*operators.Context, error) {
	if slices.ContainsFunc(c.system, func(table *catalog.Entry) bool { return table.ID == catalog.DynamicTablesID }) {
		x.catchUpAlwaysFresh()
	}
	if err := x.tx.CatchUp(x.ctx, c.fresh); err != nil {
		return nil, err
	}
	return x.readAsItIs(c)
}

func (x *execution) readAsItIs(c *compiled) (*operators.Context, error) {
	changes, err := x.readChanges(c.changes)
	if err != nil {
		return nil, err
	}
	r := &x.reading
	r.changes = changes
	r.current, r.lagging = x.tx.Snapshot, x.tx.Lagging()
	r.described = pgcatalog.View{Snapshot: r.current, Store: x.db.Store, Temporary: x.temporary, Settings: x.settings}
	x.env.Session = &r.described
	r.Context = operators.Context{
		Context: x.ctx, Store: x.db.Store, Env: &x.env, Source: r.source,
		WorkMem: x.settings.WorkMem, Workers: max(x.settings.Workers, 1),
	}
	if watch := x.db.WatchRowsRead; watch != nil {
		watch(&r.Stats.RowsRead)
	}
	for _, table := range c.system {
		rows, err := system.View{Snapshot: r.current, Version: x.tx.NextVersion(), History: &x.db.History, Holders: x.db.holders.list, Context: &r.Context, Postgres: &r.described}.Rows(table)
		if err != nil {
			return nil, err
		}
		if r.system == nil {
			r.system = map[uint64]*vector.Batch{}
		}
		r.system[table.ID] = rows
	}
	return &r.Context, nil
}

var errBufferFull = errors.New("the result is too large to buffer")

func (x *execution) query(c *compiled) error {
	c = x.choose(c)
	context, err := x.read(c)
	if err != nil {
		return err
	}
	out := x.out
	out.Names, out.Types = c.names, c.types
	mayBeWide := c.rows > fewRows && slices.ContainsFunc(c.types, func(t vector.Type) bool { return t.Kind.IsBytes() })
	if c.rows <= smallResult && !mayBeWide {
		out.batches = out.inline[:0]
		if err := c.query.Run(context, out.buffer); !errors.Is(err, errBufferFull) {
			return err
		}
		out.batches, out.Affected, out.bufferedBytes = nil, 0, 0
	}
	cancel, release := x.cancel, x.db.hold("result", x.tx.Root.Version)
	unshare := x.tx.Share()
	produce := func(emit func(*vector.Batch) error) error {
		return c.query.Run(context, func(b *vector.Batch) error {
			return context.AwaitReader(func() error { return emit(b) })
		})
	}
	out.stream = newStream(x.ctx, x.db.closing.Done(), produce, func() {
		cancel()
		release()
		unshare()
	})
	// The query reaches x, from which it must not reach its own stream.
	out.stream.block, x.cancel, x.out = x.block, nil, &Output{}
	// An early failure belongs to the statement, and not to the reading of its rows.
	return out.readAhead(c.rows <= smallResult && mayBeWide)
}
