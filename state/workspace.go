package state

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/state/internal/blob"
	"github.com/deltaloom/deltaloom/state/internal/budget"
	"github.com/deltaloom/deltaloom/state/internal/scratch"
)

const (
	// workShare is the part of the memory limit that all running statements may hold before they spill.
	workShare           = 5
	defaultScratchLimit = 32 << 30
)

func openScratch(fs vfs.FS, dir string, o Options) (*scratch.Space, error) {
	limit := cmp.Or(o.ScratchLimit, defaultScratchLimit)
	if o.InMemory && o.FS == nil {
		// Spilling to the store's own files, which are in memory, would save nothing.
		return scratch.InTemporaryDirectory(limit), nil
	}
	return scratch.InDirectory(fs, dir, limit)
}

// Workspace is the working memory and the scratch file of one run of a plan. It is safe for concurrent use.
type Workspace struct {
	budget.Account
	store *Store
	ctx   context.Context

	mu sync.Mutex
	// file is nil until the first page is spilled.
	file    *scratch.File
	spilled map[*scratchPage]bool
}

// Hold is the working memory of one holder, such as a hash table.
type Hold = budget.Hold

// NewWorkspace returns a workspace that the caller must close. Its work stops when ctx ends.
func (s *Store) NewWorkspace(ctx context.Context) *Workspace {
	w := &Workspace{store: s, ctx: ctx}
	w.Open(ctx, s.budget)
	return w
}

// NewTree returns an empty scratch tree. It differs from other trees in that it lasts only
// as long as the workspace, and in that adding to it uses up the version that was added to.
func (w *Workspace) NewTree(merge Merge, types []vector.Type) *Tree {
	return &Tree{store: w.store, work: w, merge: merge, types: types}
}

// Close gives back the memory and the disk space.
func (w *Workspace) Close() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for p := range w.spilled {
		w.store.disk.Evict(&p.cached)
	}
	if w.file != nil {
		w.file.Close()
	}
	w.spilled = nil
	w.Account.Close()
}

// ScratchUsage returns the size of the scratch files, and all the bytes that were ever written to such files.
func (s *Store) ScratchUsage() (size, written int64) { return s.scratch.Usage() }

// scratchPage is the content of a page of a scratch tree: in memory, in the scratch file, or discarded.
type scratchPage struct {
	work     *Workspace
	resident atomic.Pointer[pageContent]
	memory   Hold

	isSpilled bool
	extent    scratch.Extent
	cached    blob.Cached
}

func (p *scratchPage) spill() error {
	content := p.resident.Load()
	if content == nil {
		return nil
	}
	w := p.work
	file, err := w.openFile(p)
	if err != nil {
		return err
	}
	if p.extent, err = file.Write(content.Encode()); err != nil {
		return err
	}
	p.isSpilled = true
	p.resident.Store(nil)
	w.Resize(&p.memory, 0)
	return nil
}

// openFile returns the file that p is about to go to.
func (w *Workspace) openFile(p *scratchPage) (_ *scratch.File, err error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.file == nil {
		if w.file, err = w.store.scratch.Create(); err != nil {
			return nil, err
		}
		w.spilled = map[*scratchPage]bool{}
	}
	w.spilled[p] = true
	return w.file, nil
}

// load leaves the content in the cache only if it is wanted for searches, since a scan does not come back.
func (p *scratchPage) load(searching bool) (*pageContent, error) {
	if content := p.resident.Load(); content != nil {
		return content, nil
	}
	if content := p.cached.Content(); content != nil {
		return content.(*pageContent), nil
	}
	if !p.isSpilled {
		return nil, sqlerr.New(sqlerr.Internal, "a scratch page was read after it was discarded")
	}
	w := p.work
	w.Step()
	if err := w.ctx.Err(); err != nil {
		return nil, err
	}
	w.store.disk.Loads.Add(1)
	encoded, err := w.file.Read(p.extent)
	if err != nil {
		return nil, err
	}
	content, err := decodePage(encoded)
	if err != nil {
		return nil, err
	}
	if searching {
		w.store.disk.Cache(&p.cached, content)
	}
	return content.(*pageContent), nil
}

func (p *scratchPage) discard() {
	w := p.work
	p.resident.Store(nil)
	w.Resize(&p.memory, 0)
	if !p.isSpilled {
		return
	}
	p.isSpilled = false
	w.store.disk.Evict(&p.cached)
	w.mu.Lock()
	defer w.mu.Unlock()
	delete(w.spilled, p)
	w.file.Free(p.extent)
}

// Discard gives back what a scratch tree holds, before its workspace closes. It does nothing to any other tree, or to nil.
func (t *Tree) Discard() {
	if t != nil && t.work != nil {
		discardPages(t.runs, nil)
	}
}

// discardPages discards the pages of scratch runs, except for those that were carried into merged.
func discardPages(runs []*run, merged []*page) {
	if len(runs) == 0 {
		return
	}
	carried := make(map[*scratchPage]bool, len(merged))
	for _, p := range merged {
		carried[p.scratch] = true
	}
	for _, r := range runs {
		for _, p := range r.pages {
			if !carried[p.scratch] {
				p.scratch.discard()
			}
		}
	}
}
