package operators

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/state"
)

// RetractionBytes returns the size of the state that the view keeps only because rows of an input
// may be deleted: the values behind min, max and first, and the matches of dimension joins.
func (v *View) RetractionBytes(derived *state.Derived, input uint64) (size int64) {
	if derived == nil || derived.Fingerprint != v.fingerprint {
		return 0
	}
	add := func(slot treeSlot) {
		if tree := derived.Trees[slot.index]; tree != nil {
			size += tree.Size()
		}
	}
	for _, part := range v.stateful {
		switch part := part.(type) {
		case *aggregate:
			for _, set := range part.members {
				if onlyGrowsWith(part.feeds[set.feed].node, input) && !part.listsMembers(set) {
					add(set.tree)
				}
			}
		case matches:
			if onlyGrowsWith(part.join.node.Inputs[0], input) {
				add(part.tree)
			}
		}
	}
	return size
}

func (o *aggregate) listsMembers(set *memberSet) bool {
	for i, c := range o.calls {
		if function := o.node.Aggregate.Calls[i].Func; c.members == set && function != plan.Min && function != plan.Max && function != plan.First {
			return true
		}
	}
	return false
}

// onlyGrowsWith reports whether n would be append-only if a table were.
func onlyGrowsWith(n *plan.Node, table uint64) bool {
	switch {
	case n.AppendOnly:
		return true
	case n.Scan != nil:
		return n.Scan.Table == table
	case n.Join != nil && n.Join.Dimension:
		return onlyGrowsWith(n.Inputs[0], table)
	case n.Filter != nil, n.Project != nil, n.Unnest != nil, n.UnionAll != nil, n.Aggregate != nil && len(n.Aggregate.Calls) == 0,
		n.Join != nil && (n.Join.Kind == plan.Inner || n.Join.Kind == plan.Semi):
		return !slices.ContainsFunc(n.Inputs, func(input *plan.Node) bool { return !onlyGrowsWith(input, table) })
	}
	return false
}
