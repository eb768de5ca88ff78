package refresh

import (
	"slices"
	"sync"
	"weak"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/operators"
	"github.com/deltaloom/deltaloom/state"
)

// offers holds the latest outcome of each subplan that dynamic tables have in common. It
// outlasts a Run, because each table may be refreshed by a read or a worker of its own.
type offers struct {
	mutex  sync.Mutex
	latest map[*catalog.Subplan]*offer
	bytes  int64
}

// offer is the outcome of one step of a subplan.
type offer struct {
	*operators.Outcome
	// giver is the dynamic table that computed it.
	giver uint64
	// versions has two for each table of the subplan: before the step and after it. Only pointers tell
	// versions apart, since a transaction that was rolled back leaves one with the same row ids as another.
	versions []weak.Pointer[state.Table]
}

// peers is what one refresh sees of the offers.
type peers struct {
	*offers
	root  *state.Root
	id    uint64
	parts map[*plan.Node]*catalog.Subplan
	// room is for all offers together.
	room int64
}

// peersOf returns nil for a table that has nothing in common with another.
func (r *Run) peersOf(entry *catalog.Entry) operators.Peers {
	parts := r.Catalog.CommonParts(entry.ID)
	if parts == nil {
		return nil
	}
	return &peers{offers: &r.offers, root: r.Root, id: entry.ID, parts: parts, room: r.Store.SpillBytes()}
}

func (p *peers) Room(n *plan.Node) int64 {
	// Tables that were built at different times have counted different forgotten rows.
	hasForgotten := func(id uint64) bool { return p.root.Object(id).Table.Forgotten() > 0 }
	if subplan := p.parts[n]; subplan == nil || slices.ContainsFunc(subplan.Tables, hasForgotten) {
		return 0
	}
	return p.room / 2
}

func (p *peers) Take(n *plan.Node, before, after map[uint64]*state.Table) *operators.Outcome {
	subplan := p.parts[n]
	p.mutex.Lock()
	o := p.latest[subplan]
	p.mutex.Unlock()
	if o == nil {
		return nil
	}
	for i, id := range subplan.Tables {
		if o.versions[2*i].Value() != before[id] || o.versions[2*i+1].Value() != after[id] {
			return nil
		}
	}
	// The pages of a tree stay on disk only for those whose snapshot leads to them.
	giver := p.root.Object(o.giver)
	for _, tree := range o.Trees {
		if giver == nil || giver.Derived == nil || !slices.Contains(giver.Derived.Trees, tree) {
			return nil
		}
	}
	return o.Outcome
}

func (p *peers) Give(n *plan.Node, before, after map[uint64]*state.Table, outcome *operators.Outcome) {
	subplan := p.parts[n]
	o := &offer{Outcome: outcome, giver: p.id}
	for _, id := range subplan.Tables {
		o.versions = append(o.versions, weak.Make(before[id]), weak.Make(after[id]))
	}
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if replaced := p.latest[subplan]; replaced != nil {
		p.bytes -= replaced.size()
	}
	// Most offers are of steps that every table has long since taken.
	if p.latest == nil || p.bytes+o.size() > p.room {
		p.latest, p.bytes = map[*catalog.Subplan]*offer{}, 0
	}
	p.latest[subplan], p.bytes = o, p.bytes+o.size()
}

// size counts something for the trees too, which may be the last pointers to their pages.
func (o *offer) size() int64 {
	const overhead = 4 << 10
	return o.Bytes + overhead
}
