package physical

import "math"

// Sort is ORDER BY, OFFSET and LIMIT in a query.
type Sort struct {
	// Scan, if set, is the scan below that can stop once the sort has enough rows.
	Scan *Node
}

// TopN keeps its input in order, in one tree.
type TopN struct {
	State *State
	// LastRank is Offset+Limit, or NoLastRank.
	LastRank int64
	// DropsRest is set if a row beyond LastRank can never come back, and so is not kept.
	DropsRest bool
}

// NoLastRank is above every rank, and leaves room to count one further.
const NoLastRank = math.MaxInt64 - 1

// Window keeps its input in order in one tree, and running totals in a second.
type Window struct{ State *State }

func (Sort) describe(p *printer, n *Node) { p.line(n, "sort") }

func (o *TopN) describe(p *printer, n *Node) {
	p.line(n, "top-N %s", inTrees(o.State.Trees...))
	if o.DropsRest {
		p.note("keeps only ranks up to %d", o.LastRank)
	}
}

func (o *Window) describe(p *printer, n *Node) { p.line(n, "window %s", inTrees(o.State.Trees...)) }
