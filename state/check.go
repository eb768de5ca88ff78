package state

import (
	"context"
	"encoding/binary"
	"errors"
	"math"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/state/internal/blob"
)

// Checker looks for damage. It reads the disk and not the cache, and each blob once.
type Checker struct {
	ctx      context.Context
	outcomes map[*blob.Handle]error
}

// NewChecker returns a checker that gives up when ctx ends.
func NewChecker(ctx context.Context) *Checker {
	return &Checker{ctx: ctx, outcomes: map[*blob.Handle]error{}}
}

func (c *Checker) verify(h *blob.Handle) error {
	err, done := c.outcomes[h]
	if !done {
		if err = c.ctx.Err(); err == nil {
			err = h.Verify()
		}
		c.outcomes[h] = err
	}
	return err
}

// Rows checks that a table's rows can be read, and that they are as many as it says.
func (c *Checker) Rows(t *Table) (err error) {
	defer blameData(&err)
	if err := walkBlobs(c.verify, func(e *encoder) { e.table(t.withoutIndexes()) }); err != nil {
		return err
	}
	rows, last := int64(0), int64(-1)
	err = t.Scan(append(t.Slots(), RowID), nil, func(b *vector.Batch) error {
		for _, id := range b.Cols[len(t.types)].Words {
			if id <= last {
				return damaged("row id %d follows %d", id, last)
			}
			rows, last = rows+1, id
		}
		return c.ctx.Err()
	})
	if err == nil && rows != t.Rows() {
		err = damaged("it should have %d rows, and has %d", t.Rows(), rows)
	}
	return err
}

// Indexes checks that each index of a table holds exactly the keys of its rows, in order.
func (c *Checker) Indexes(t *Table) error {
	for i := range t.indexes {
		x := &t.indexes[i]
		if err := walkBlobs(c.verify, func(e *encoder) { e.tree(x.tree) }); err != nil {
			return err
		}
		if err := c.index(t, x); err != nil {
			return err
		}
	}
	return nil
}

// Derived checks that a dynamic table's state, and the rows of the inputs that it last saw, can be read.
func (c *Checker) Derived(d *Derived) error {
	return walkBlobs(c.verify, func(e *encoder) {
		e.trees(d.Fingerprint, d.Trees)
		for _, input := range d.Inputs {
			e.table(input.withoutIndexes())
		}
	})
}

// Borrowed checks that the indexes of those inputs can be read.
func (c *Checker) Borrowed(d *Derived) error {
	return walkBlobs(c.verify, func(e *encoder) { e.derived(d, e.table) })
}

// History checks that an object's earlier versions can be read.
func (c *Checker) History(o *Object) error {
	return walkBlobs(c.verify, func(e *encoder) { e.history(o) })
}

// AbandonedHistory, in an object that is being committed, asks for its history to start anew.
var AbandonedHistory = History{floor: math.MaxUint64}

// IsAbandoned reports whether h is AbandonedHistory.
func (h History) IsAbandoned() bool { return h.floor == math.MaxUint64 }

func (c *Checker) index(t *Table, x *index) (err error) {
	defer blameData(&err)
	var want, got entryDigest
	err = t.scanKeys(x, t.Span(nil), func(k keys.Keys, ids []int64) error {
		want.add(k, ids)
		return c.ctx.Err()
	})
	if err != nil {
		return err
	}
	var previous keys.Key
	var tied []int64
	err = x.tree.Scan(func(e Entries) error {
		e, err := t.liveEntries(e)
		if err != nil {
			return err
		}
		ids := e.Rows.Cols[0].Words
		for i, id := range ids {
			switch order := e.Keys.At(i).Compare(previous); {
			case order < 0:
				return damaged("an index is out of order at row id %d", id)
			case order > 0 || !x.Unique:
				tied = tied[:0]
			}
			// Only NULLs are tied in any number.
			tied = append(tied[:min(len(tied), crowd)], id)
			err := t.requireDistinct(x, tied)
			if _, repeats := errors.AsType[*DuplicateKeyError](err); repeats {
				return damaged("a unique index repeats the key of row id %d", id)
			} else if err != nil {
				return err
			}
			previous = e.Keys.At(i)
		}
		got.add(e.Keys, ids)
		return c.ctx.Err()
	})
	if err == nil && got != want {
		err = damaged("an index does not match the rows: it has %d entries for %d rows", got.count, want.count)
	}
	return err
}

// entryDigest sums up index entries in any order.
type entryDigest struct {
	count int
	sum   uint64
}

func (d *entryDigest) add(k keys.Keys, ids []int64) {
	var entry []byte
	for i, id := range ids {
		key := k.At(i)
		entry = append(binary.BigEndian.AppendUint64(entry[:0], key.Head), key.Tail...)
		d.sum += xxh3.HashSeed(entry, uint64(id))
	}
	d.count += len(ids)
}

// Reindex returns the table with every index built anew from its rows.
func (t *Table) Reindex(ctx context.Context) (*Table, error) {
	next := *t
	next.indexes = slices.Clone(t.indexes)
	for i := range next.indexes {
		if err := t.build(ctx, &next.indexes[i]); err != nil {
			return nil, err
		}
	}
	return &next, nil
}

func damaged(format string, args ...any) error {
	return sqlerr.New(sqlerr.DataCorrupted, "stored data is damaged: "+format, args...)
}
