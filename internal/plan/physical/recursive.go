package physical

// Iteration is WITH RECURSIVE in a query.
type Iteration struct{}

// Fixpoint is WITH RECURSIVE in a view. Its trees hold the derivations of each row, and the result.
type Fixpoint struct{ State *State }

// WorkTable is the recursive reference.
type WorkTable struct {
	// Loop is the position of its recursion among those whose terms it is in, outermost first.
	Loop int
}

func (Iteration) describe(p *printer, n *Node) { p.line(n, "iteration") }

func (o *Fixpoint) describe(p *printer, n *Node) {
	p.line(n, "fixpoint %s", inTrees(o.State.Trees...))
}

func (WorkTable) describe(p *printer, n *Node) { p.line(n, "work table") }
