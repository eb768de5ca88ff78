package rewrite

import (
	"cmp"
	"slices"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
)

// orderJoins rebuilds each group of inner joins greedily: of the pairs of inputs
// that a condition links best, it joins the one with the fewest rows first.
func (r rewriter) orderJoins(n *node) *node {
	if !n.IsInner() || n.Fixed {
		return n.MapInputs(r.orderJoins)
	}
	group := joinGroup{rewriter: r, estimates: map[pairing]float64{}}
	group.collect(n)
	group.shareDomains()
	for len(group.inputs) > 1 {
		group.joinBestPair()
	}
	return group.inputs[0]
}

// joinGroup is a set of inputs that remain to be joined, and the conditions that remain to be placed.
type joinGroup struct {
	rewriter
	inputs []*node
	// conds are in an order in which each is guarded by those before it.
	conds     []*joinCond
	estimates map[pairing]float64
}

type joinCond struct {
	*expr.Expr
	movable bool
	// inputs are those that the condition reads, and last the pairing that they last gave.
	inputs []*node
	last   pairing
}

func (g *joinGroup) collect(n *node) {
	if !n.IsInner() || n.Fixed {
		g.inputs = append(g.inputs, g.orderJoins(n))
		return
	}
	g.collect(n.Inputs[0])
	g.collect(n.Inputs[1])
	for _, cond := range n.Conds {
		reads := logical.Reads(cond)
		inputs, _ := logical.Partition(g.inputs, func(input *node) bool { return reads.Meets(input.Outputs()) })
		g.conds = append(g.conds, &joinCond{Expr: cond, movable: logical.IsMovable(cond), inputs: inputs})
	}
}

// shareDomains bounds the values of each join column by those of the columns that it is equated with.
func (g *joinGroup) shareDomains() {
	conds := logical.Each(g.conds, func(cond *joinCond) *expr.Expr { return cond.Expr })
	equal, columns := equalColumns(conds), logical.Reads(conds...).IDs()
	smallest := map[id]float64{}
	for _, column := range columns {
		for _, bound := range []float64{g.Columns[column].Distinct, g.Columns[column].AtMost} {
			if class := equal.find(column); bound > 0 && (smallest[class] == 0 || bound < smallest[class]) {
				smallest[class] = bound
			}
		}
	}
	for _, column := range columns {
		g.Columns[column].AtMost = smallest[equal.find(column)]
	}
}

// How well a condition links two inputs, best first.
const (
	linkedByKey = iota
	linkedByFallibleKey
	linkedByCondition
	unlinked
)

// pairing is a candidate for the next join. Its inputs are in the order of the query.
type pairing struct {
	first, second *node
	link          int
}

func (g *joinGroup) joinBestPair() {
	best := pairing{link: unlinked}
	for _, cond := range g.conds {
		pair := cond.pairing()
		if pair.link < best.link || pair.link == best.link && pair.link != unlinked && g.estimate(pair) < g.estimate(best) {
			best = pair
		}
	}
	if best.link == unlinked {
		bySize := slices.SortedStableFunc(slices.Values(g.inputs), func(a, b *node) int { return cmp.Compare(g.Rows(a), g.Rows(b)) })
		best.first, best.second = bySize[0], bySize[1]
	}
	joined := g.join(best, len(g.inputs) == 2)
	replace := func(inputs []*node) []*node {
		isJoined := func(input *node) bool { return input == best.first || input == best.second }
		if i := slices.IndexFunc(inputs, isJoined); i >= 0 {
			inputs[i] = joined
		}
		return slices.DeleteFunc(inputs, isJoined)
	}
	g.inputs = replace(g.inputs)
	g.conds = slices.DeleteFunc(g.conds, func(cond *joinCond) bool { return slices.Contains(joined.Conds, cond.Expr) })
	for _, cond := range g.conds {
		cond.inputs = replace(cond.inputs)
	}
}

// pairing returns the two inputs that the condition links, if it does.
func (c *joinCond) pairing() pairing {
	if len(c.inputs) != 2 {
		return pairing{link: unlinked}
	}
	if c.last.first == c.inputs[0] && c.last.second == c.inputs[1] {
		return c.last
	}
	c.last = pairing{first: c.inputs[0], second: c.inputs[1], link: unlinked}
	switch _, isKey := logical.Across(c.Expr, c.inputs[0].Outputs(), c.inputs[1].Outputs()); {
	case isKey && c.movable:
		c.last.link = linkedByKey
	case isKey:
		c.last.link = linkedByFallibleKey
	case c.movable:
		c.last.link = linkedByCondition
	}
	return c.last
}

func (g *joinGroup) estimate(pair pairing) float64 {
	if g.estimates[pair] == 0 {
		g.estimates[pair] = g.Rows(g.join(pair, false))
	}
	return g.estimates[pair]
}

// join joins a pair on the conditions that it can test. Those that can fail wait
// for the last join, except a key that is needed and the guards before it.
func (g *joinGroup) join(pair pairing, last bool) *node {
	left, right := pair.first, pair.second
	inPair := func(input *node) bool { return input == left || input == right }
	var conds []*expr.Expr
	wantsKey := pair.link == linkedByFallibleKey
	for _, cond := range g.conds {
		if last || logical.All(cond.inputs, inPair) && (cond.movable || wantsKey) {
			conds = append(conds, cond.Expr)
			if _, isKey := logical.Across(cond.Expr, left.Outputs(), right.Outputs()); isKey {
				wantsKey = false
			}
		}
	}
	join := logical.NewJoin(plan.Inner, left, right, conds...)
	leftRows, rightRows := g.Rows(left), g.Rows(right)
	if leftRows < rightRows || leftRows == rightRows && join.MatchesOnce(0) && !join.MatchesOnce(1) {
		return logical.NewJoin(plan.Inner, right, left, conds...)
	}
	return join
}
