package state

import (
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// pageBytes is the size that pages of wide entries aim for. A merge holds a few pages of each run.
const pageBytes = 256 << 10

// runWriter cuts a stream into pages of about the store's page size.
type runWriter struct {
	store *Store
	// work is nil unless the run is of a scratch tree.
	work       *Workspace
	spillBytes int64
	dropZeros  bool
	filter     entryFilter

	pages []*page
	count int64
	// lastIsNew is set if nobody else has the last of pages, whose bounds may therefore still change.
	lastIsNew bool
	// unwritten counts the bytes of pages until it passes spillBytes, and isSpilling is set from then on.
	unwritten  int64
	isSpilling bool

	pending                    []Entries
	pendingCount, pendingBytes int
}

// canCarry reports whether a page can join the run unread.
func (w *runWriter) canCarry(p *page) bool {
	if p == nil || w.filter != nil || w.dropZeros && p.hasZeros || (p.scratch == nil) != (w.work == nil) {
		return false
	}
	return 4*p.count >= w.store.pageRows || 4*p.valueBytes() >= pageBytes
}

func (w *runWriter) add(p piece) error {
	if w.canCarry(p.page) {
		if err := w.flush(); err != nil {
			return err
		}
		return w.addPage(p.page.withOwnBounds())
	}
	if err := p.load(); err != nil {
		return err
	}
	e, err := w.thinned(p.entries)
	if err != nil || e.Len() == 0 {
		return err
	}
	bytes := e.valueBytes()
	// Joining a few entries to many would copy them all.
	if bytes > 8*pageBytes {
		if err := w.flush(); err != nil {
			return err
		}
	}
	w.pending = append(w.pending, e)
	w.pendingCount += e.Len()
	w.pendingBytes += bytes
	if 2*w.pendingCount < w.store.pageRows && 2*w.pendingBytes < pageBytes {
		return nil
	}
	return w.flush()
}

// thinned leaves out the entries that the run does not keep.
func (w *runWriter) thinned(e Entries) (Entries, error) {
	if w.dropZeros {
		e = e.WithoutZeros()
	}
	if w.filter == nil {
		return e, nil
	}
	return w.filter(e)
}

func (w *runWriter) flush() error {
	if w.pendingCount == 0 {
		return nil
	}
	e := concatEntries(w.pending)
	clear(w.pending)
	w.pending, w.pendingCount, w.pendingBytes = w.pending[:0], 0, 0
	parts := max(1, e.Len()/w.store.pageRows)
	for i := range parts {
		if err := w.addEntries(e.Slice(i*e.Len()/parts, (i+1)*e.Len()/parts)); err != nil {
			return err
		}
	}
	return nil
}

// addEntries makes one page of e, or several if its entries are wide.
func (w *runWriter) addEntries(e Entries) error {
	for left := e.valueBytes(); e.Len() > 0; {
		part, bytes := e, left
		if left > 2*pageBytes {
			part = e.Slice(0, vector.RowsWithin(e.columns(), 0, e.Len(), pageBytes))
			bytes = part.valueBytes()
		}
		if err := w.addPage(w.newPage(part, bytes), true); err != nil {
			return err
		}
		if part.Len() == e.Len() {
			break
		}
		e, left = e.Slice(part.Len(), e.Len()), left-bytes
	}
	return nil
}

func (w *runWriter) newPage(e Entries, bytes int) *page {
	p, content := newPage(e)
	p.bytes = bytes
	if w.work == nil {
		p.handle = w.store.newBlob(content, decodePage)
	} else {
		p.scratch = &scratchPage{work: w.work}
		p.scratch.resident.Store(content)
	}
	return p
}

// addPage keeps a small run in memory, as it may well be merged away before a
// checkpoint or the end of its statement, and writes a large one out as it grows.
func (w *runWriter) addPage(p *page, isNew bool) error {
	if len(w.pages) > 0 {
		shortenBounds(w.pages[len(w.pages)-1], p, w.lastIsNew, isNew)
	}
	w.sharePrefix()
	w.pages, w.lastIsNew = append(w.pages, p), isNew
	w.count += int64(p.count)
	if w.isSpilling {
		return p.spill()
	}
	size := p.unwritten()
	w.unwritten += size
	if p.isWide() {
		w.unwritten += 3 * size // a tree has several such runs, and merging them in memory saves little
	}
	if w.unwritten <= w.spillBytes && (w.work == nil || w.holds(p.scratch, size)) {
		return nil
	}
	w.isSpilling = true
	for _, earlier := range w.pages {
		if err := earlier.spill(); err != nil {
			return err
		}
	}
	if w.work != nil {
		return nil
	}
	return w.store.disk.Sweep()
}

// holds counts a scratch page as working memory, and reports whether there is room for the run so far.
func (w *runWriter) holds(p *scratchPage, size int64) bool {
	// A recursion leaves small runs behind in every round, for the collector to take.
	if w.unwritten < pageBytes/4 {
		return true
	}
	w.work.Resize(&p.memory, size)
	return w.work.HasRoomFor(w.unwritten)
}

// sharePrefix settles the bounds of the last page.
func (w *runWriter) sharePrefix() {
	if !w.lastIsNew {
		return
	}
	var earlier []byte
	if n := len(w.pages); n > 1 {
		earlier = w.pages[n-2].prefix
	}
	w.pages[len(w.pages)-1].sharePrefix(earlier)
}
