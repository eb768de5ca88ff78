package operators

import (
	"github.com/deltaloom/deltaloom/internal/keys"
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

// runHolds is the working memory of a run that belongs to no one operator.
type runHolds struct {
	// batch is the latest that a scan passed on, and written the rows of the result that may not be on disk yet.
	batch, written state.Hold
	writtenBytes   int64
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
		c.work, c.holds = nil, runHolds{}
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

// eachStretch divides sorted keys into stretches whose entries in the trees make a batch of fair size.
func eachStretch(k keys.Keys, trees []*state.Tree, visit func(from, to int) error) error {
	for from := 0; from < k.Len(); {
		to := k.Len()
		for _, tree := range trees {
			to = from + tree.KeysWithin(k.Slice(from, to), vector.BatchBytes)
		}
		if err := visit(from, to); err != nil {
			return err
		}
		from = to
	}
	return nil
}

// splitFound is Split for rows that have owners.
func splitFound(b *vector.Batch, owners []int32, found finder) error {
	for from := 0; from < b.Len; {
		to := b.PieceEnd(from)
		if err := found(b.Slice(from, to), sliceOwners(owners, from, to)); err != nil {
			return err
		}
		from = to
	}
	return nil
}

func sliceOwners(owners []int32, from, to int) []int32 {
	if owners == nil {
		return nil
	}
	return owners[from:to]
}
