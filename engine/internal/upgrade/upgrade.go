// Package upgrade brings a database that an earlier release stored up to this one's format.
//
// Formats only move forward, through the steps below, and then each operator's state goes through its
// own converters. All of that happens on a private root. Blobs are never overwritten, so nothing
// counts until one write stores that root together with the new format version: after a crash or an error
// at any point, the database is either wholly upgraded or still one that the earlier release opens.
package upgrade

import (
	"context"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/operators"
	"github.com/deltaloom/deltaloom/state"
)

// A step leads from one format version to the next.
type step struct {
	name string
	// rewrite works on stored records as they were then, since today's schema may no longer read them.
	rewrite func(*state.Root) (*state.Root, error)
	// complete, which may be nil, fills in what takes today's code to work out. It runs after all the rewrites.
	complete func(catalog.Snapshot) (catalog.Snapshot, error)
}

// steps[i] starts from format i+1.
var steps = [state.FormatVersion - 1]step{
	{"name the owner of each function, and record layout and meaning", toFormat2, completeFormat2},
}

// Open returns the catalog and the root of a store that has just been opened, upgraded if need be.
func Open(ctx context.Context, store *state.Store, stored *state.Root, functions *expr.Registry) (_ catalog.Snapshot, err error) {
	root, from := stored, store.Format()
	for _, step := range steps[from-1:] {
		if root, err = step.rewrite(root); err != nil {
			return catalog.Snapshot{}, step.failed(err)
		}
	}
	snapshot := catalog.Snapshot{Root: root}
	if snapshot.Catalog, err = catalog.Load(root, functions); err != nil {
		return snapshot, err
	}
	for _, step := range steps[from-1:] {
		if step.complete == nil {
			continue
		}
		if snapshot, err = step.complete(snapshot); err != nil {
			return snapshot, step.failed(err)
		}
	}
	for _, entry := range snapshot.Catalog.DynamicTables() {
		if snapshot, err = convertState(ctx, snapshot, entry); err != nil {
			return snapshot, sqlerr.Prefix(err, "cannot upgrade the state of %s", entry)
		}
	}
	if snapshot.Root == stored && from == state.FormatVersion {
		return snapshot, nil
	}
	if err := store.Upgrade(snapshot.Root); err != nil {
		return snapshot, err
	}
	snapshot.Catalog, err = catalog.Load(snapshot.Root, functions)
	return snapshot, err
}

func (s step) failed(err error) error {
	return sqlerr.Prefix(err, "cannot upgrade the stored format (to %s)", s.name)
}

// convertState gives a dynamic table's state, and the old states in its history, today's layout.
func convertState(ctx context.Context, s catalog.Snapshot, entry *catalog.Entry) (catalog.Snapshot, error) {
	d := entry.Dynamic
	if current, err := operators.IsCurrent(d.Layout); current || err != nil {
		return s, err
	}
	view, err := d.PhysicalPlan()
	if err != nil {
		return s, err
	}
	conversion, err := operators.NewConversion(view, d.Layout)
	if err != nil {
		return s, err
	}
	object, err := s.Root.Object(entry.ID).WithTrees(d.Fingerprint, func(trees []*state.Tree) ([]*state.Tree, error) {
		return conversion.Apply(ctx, trees)
	})
	if err != nil {
		return s, err
	}
	converted := entry.Clone()
	converted.Dynamic = new(*d)
	converted.Dynamic.Layout = conversion.Layout()
	return s.Put(converted, *object)
}
