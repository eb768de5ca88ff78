package physical

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// dimensionJoin remembers what each fact matched, unless facts are never retracted.
// Stored: Identity and Stored, and this state is the only copy of what it knows.
func (p *planner) dimensionJoin(n *physical.Node) *physical.DimensionJoin {
	if len(p.loops) > 0 {
		p.fail(sqlerr.New(sqlerr.InvalidObjectDefinition, "a dimension join cannot be in the recursive term of a query"))
	}
	facts := n.Bound.Inputs[left]
	n.Inputs = []*physical.Node{p.lower(facts)}
	o := &physical.DimensionJoin{Identity: plan.FirstColumns(len(facts.Columns)), Unique: len(facts.Unique) > 0}
	// The look-up's rows have the number of copies after the facts' columns, which is always 1 if those have a key.
	firstStored := len(facts.Columns)
	if o.Unique {
		o.Identity = facts.ShortestKey()
		firstStored++
	}
	var lookup *plan.Node
	lookup, o.Output = lookupJoin(n.Bound)
	o.Lookup, o.Filter = p.planLookup(lookup)
	if !facts.AppendOnly {
		o.Stored = slices.Concat(o.Identity, plan.FirstColumns(len(lookup.Columns))[firstStored:])
		o.Matches = p.arrange(physical.DimensionState, plan.FirstColumns(len(o.Identity)))
	}
	return o
}

// lookupJoin restates a dimension join as an ordinary one of new facts, and says where n's columns are in that.
func lookupJoin(n *plan.Node) (lookup *plan.Node, output []int) {
	facts, dimension, spec := n.Inputs[left], n.Inputs[right], *n.Join
	width := len(facts.Columns)
	newFacts := &plan.Node{Columns: append(slices.Clip(facts.Columns), plan.Column{Name: "copies", Type: vector.Int8.Type()})}
	spec.Dimension, spec.Output = false, plan.FirstColumns(width+1)
	spec.Residual = expr.Remap(spec.Residual, func(col int) int {
		if col >= width {
			return col + 1
		}
		return col
	})
	for _, col := range n.Join.Output {
		if col >= width {
			col, spec.Output = len(spec.Output), append(spec.Output, col+1)
		}
		output = append(output, col)
	}
	columns := vector.Pick(slices.Concat(newFacts.Columns, dimension.Columns), spec.Output)
	return &plan.Node{Inputs: []*plan.Node{newFacts, dimension}, Join: &spec, Columns: columns}, output
}

// planLookup plans that join as a query of its own, and borrows the indexes in which it can find the facts' keys.
func (p *planner) planLookup(lookup *plan.Node) (*physical.Plan, *physical.RuntimeFilter) {
	query := &planner{Plan: &physical.Plan{Mode: physical.Query}}
	root, newFacts := query.newNode(lookup), query.newNode(lookup.Inputs[left])
	newFacts.Op = physical.NewFacts{}
	root.Inputs, root.Op = []*physical.Node{newFacts, query.lower(lookup.Inputs[right])}, newJoin(lookup)
	query.Root = root
	p.fail(query.err)
	filter := newRuntimeFilter(root, left, anyScan)
	if filter == nil {
		return query.Plan, nil
	}
	root.Walk(func(n *physical.Node) {
		if slots := equatedSlots(filter, n); len(slots) > 0 {
			p.Indexes = append(p.Indexes, physical.Index{Table: n.Bound.Scan.Table, Slots: slots})
		}
	})
	return query.Plan, filter
}

// equatedSlots lists the slots of a scan for which a filter gives a list of values.
func equatedSlots(filter *physical.RuntimeFilter, scan *physical.Node) (slots []int) {
	for _, target := range filter.Targets {
		isEquated := target.Scan == scan && target.How == physical.EqualTo
		if isEquated && target.Slot != plan.RowID && !slices.Contains(slots, target.Slot) {
			slots = append(slots, target.Slot)
		}
	}
	return slots
}
