package physical

import "github.com/deltaloom/deltaloom/internal/plan"

// Aggregate says where each call of a GROUP BY gets its rows, and which calls share state.
type Aggregate struct {
	// State has the tree of the groups, and then those of Members.
	State *State
	// Calls has one for each call of the bound node.
	Calls []AggregateCall
	// Distinct holds aggregates without calls over the same input. Each gives the distinct
	// rows that some DISTINCT calls read, group columns first.
	Distinct []*Node
	Members  []MemberSet
	// Input is a query for all of the input, if a member set is deferred.
	Input *Plan
}

// AggregateCall is a call in terms of the columns of its feed.
type AggregateCall struct {
	plan.AggregateCall
	// Feed is 0 for the input itself, and i+1 for Distinct[i].
	Feed int
	// IsWeight is set for a count(*) that is the weight of the group's entry, and has no other state.
	IsWeight bool
	// Members is a position in Aggregate.Members, or NoMembers.
	Members int
}

// NoMembers is for a call whose state is enough to undo any row that can be retracted.
const NoMembers = -1

// MemberSet keeps each group's values in order.
type MemberSet struct {
	// Call is the position of the first call that uses it.
	Call int
	Tree int
	// IsDeferred is set if the calls hold a few candidates, and the tree stays empty until those of some group run out.
	IsDeferred bool
}

// FeedOf returns the node whose rows a call of the aggregate n reads.
func (o *Aggregate) FeedOf(n *Node, call AggregateCall) *Node {
	if call.Feed == 0 {
		return n.Inputs[0]
	}
	return o.Distinct[call.Feed-1]
}

func (o *Aggregate) describe(p *printer, n *Node) {
	input := n.Inputs[0].Bound
	p.line(n, "aggregate by (%s) %s", input.ListColumns(n.Bound.Aggregate.Keys), inTrees(o.State.Trees[0]))
	for _, call := range o.Calls {
		feed := o.FeedOf(n, call)
		text := string(call.Func) + "(" + feed.Bound.ListColumns(call.Args) + ")"
		if call.IsWeight {
			text += ": the entry's weight"
		}
		if call.Feed != 0 {
			cols, trees := input.ListColumns(feed.Bound.Aggregate.Keys), feed.Op.(*Aggregate).State.Trees
			text += ": distinct (" + cols + ") " + inTrees(trees...)
		}
		if call.Members != NoMembers {
			text += ": members " + inTrees(o.Members[call.Members].Tree)
			if o.Members[call.Members].IsDeferred {
				text += ", deferred"
			}
		}
		p.note("%s", text)
	}
}
