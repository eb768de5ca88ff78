package physical

import (
	"math"

	"github.com/deltaloom/deltaloom/internal/plan"
)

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
	// References may be nil.
	References *References
}

// References lets a TopN keep, in a second tree, references in place of rows. They are made from
// a second input, which has the partition columns, the columns of Order, and the row id.
type References struct {
	Order []plan.SortKey
	// Rows finds the rows of the first input.
	Rows *AccessPath
	// ResultKey is set if the rows go straight to the view's result, which finds them by these columns.
	// KeyRows then finds just those, in a third input.
	ResultKey []int
	KeyRows   *AccessPath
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
	if o.References != nil {
		p.note("keeps references to the rows of its first input, made from its second")
		if o.References.KeyRows != nil {
			p.note("retracts by the key in its third")
		}
	}
}

func (o *Window) describe(p *printer, n *Node) { p.line(n, "window %s", inTrees(o.State.Trees...)) }
