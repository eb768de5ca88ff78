package operators

import (
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
)

// holder is a kind of memory that a run holds for its work.
type holder int

const (
	heldBatch holder = iota
	heldGroups
	heldJoinRows
	heldSpool
	heldRetractions
	holders
)

// hold notes that something of a kind has reached a size.
func (s *Stats) hold(kind holder, bytes int64) { s.held[kind] = max(s.held[kind], bytes) }

// PeakMemory adds up the most that was held of each kind.
func (s *Stats) PeakMemory() (bytes int64) {
	for _, most := range s.held {
		bytes += most
	}
	return bytes
}

// begin gives a run its workspace, unless it is part of a run that has one. The caller must defer end.
func (c *Context) begin() {
	if c.runs++; c.runs == 1 {
		c.work = c.Store.NewWorkspace(c.Context)
	}
}

func (c *Context) end() {
	if c.runs--; c.runs == 0 {
		c.work.Close()
		c.work = nil
	}
}

// AwaitReader calls wait, during which a run stands still until its rows are wanted.
func (c *Context) AwaitReader(wait func() error) error {
	c.work.SetPaused(true)
	defer c.work.SetPaused(false)
	return wait()
}

// newSorter returns a writer of a new scratch tree.
func (s *step) newSorter(merge state.Merge, types []vector.Type) *state.TreeWriter {
	return s.work.NewTree(merge, types).NewWriter().Using(s.Workers)
}

// drain passes on the entries of a scratch tree that is not needed again.
func drain(tree *state.Tree, visit func(state.Entries) error) error {
	defer tree.Discard()
	return tree.Scan(visit)
}
