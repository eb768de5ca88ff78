package state

import (
	"context"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// TreeConverter rewrites the entries of several versions of a tree. It goes a page at
// a time and remembers each, so that the new versions share what the old ones shared.
type TreeConverter struct {
	types   []vector.Type
	convert func(Entries) Entries
	runs    map[*run]*run
	pages   map[*page]*page
}

// NewTreeConverter returns a converter to rows of the given types. convert has to keep the number
// of entries and their weights, zeros included, and any keys that it changes have to compare as before.
func NewTreeConverter(types []vector.Type, convert func(Entries) Entries) *TreeConverter {
	return &TreeConverter{types: types, convert: convert, runs: map[*run]*run{}, pages: map[*page]*page{}}
}

// Convert returns the new form of a stored tree, which may be nil.
func (c *TreeConverter) Convert(ctx context.Context, t *Tree) (*Tree, error) {
	if t == nil {
		return nil, nil
	}
	converted := t.store.NewTree(t.merge, c.types)
	for _, old := range t.runs {
		if c.runs[old] == nil {
			r := &run{count: old.count}
			for _, p := range old.pages {
				if err := c.convertPage(ctx, t.store, p); err != nil {
					return nil, err
				}
				r.pages = append(r.pages, c.pages[p])
			}
			c.runs[old] = r
		}
		converted.runs = append(converted.runs, c.runs[old])
	}
	return converted, nil
}

func (c *TreeConverter) convertPage(ctx context.Context, store *Store, old *page) (err error) {
	defer blameData(&err)
	if err := ctx.Err(); err != nil || c.pages[old] != nil {
		return err
	}
	content, err := old.read(false)
	if err != nil {
		return err
	}
	e := c.convert(content.entries())
	c.pages[old] = (&runWriter{store: store}).newPage(e, e.valueBytes())
	return c.pages[old].handle.Write()
}

// WithTrees returns the object with a change made to its state, and to the states
// in its history, as far as those belong to the plan with a fingerprint.
func (o *Object) WithTrees(fingerprint uint64, change func([]*Tree) ([]*Tree, error)) (_ *Object, err error) {
	changed := *o
	if o.Derived != nil && o.Derived.Fingerprint == fingerprint {
		changed.Derived = new(*o.Derived)
		if changed.Derived.Trees, err = change(o.Derived.Trees); err != nil {
			return nil, err
		}
	}
	steps := slices.Clone(o.History.recent)
	for i := range steps {
		for _, contents := range []*Contents{&steps[i].Before, &steps[i].After} {
			if contents.Trees == nil || contents.Fingerprint != fingerprint {
				continue
			}
			if contents.Trees, err = change(contents.Trees); err != nil {
				return nil, err
			}
		}
	}
	changed.History.recent = steps
	return &changed, nil
}
