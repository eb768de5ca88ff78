package rewrite

import (
	"cmp"
	"math"
	"slices"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
)

// orderJoins rebuilds each group of inner joins greedily: of the pairs of inputs
// that a condition links best, it joins the one with the fewest rows first.
func (r rewriter) orderJoins(n *node) *node {
	if !n.IsInner() {
		return n.MapInputs(r.orderJoins)
	}
	group := joinGroup{rewriter: r}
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
	conds []joinCond
}

type joinCond struct {
	*expr.Expr
	reads   logical.Set
	movable bool
}

func (g *joinGroup) collect(n *node) {
	if !n.IsInner() {
		g.inputs = append(g.inputs, g.orderJoins(n))
		return
	}
	g.collect(n.Inputs[0])
	g.collect(n.Inputs[1])
	for _, cond := range n.Conds {
		g.conds = append(g.conds, joinCond{cond, logical.Reads(cond), logical.IsMovable(cond)})
	}
}

// shareDomains bounds the values of each join column by those of the columns that it is equated with.
func (g *joinGroup) shareDomains() {
	conds := logical.Each(g.conds, func(cond joinCond) *expr.Expr { return cond.Expr })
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

// pairing is a candidate for the next join.
type pairing struct {
	first, second int
	link          int
	rows          float64
}

func (g *joinGroup) joinBestPair() {
	best := pairing{link: unlinked, rows: math.Inf(1)}
	for _, candidate := range g.linkedPairs() {
		candidate.rows = g.Rows(g.join(candidate, false))
		if candidate.link < best.link || candidate.link == best.link && candidate.rows < best.rows {
			best = candidate
		}
	}
	if best.link == unlinked {
		best = g.smallestPair()
	}
	joined := g.join(best, len(g.inputs) == 2)
	g.conds = slices.DeleteFunc(g.conds, func(cond joinCond) bool { return slices.Contains(joined.Conds, cond.Expr) })
	g.inputs[best.first] = joined
	g.inputs = slices.Delete(g.inputs, best.second, best.second+1)
}

func (g *joinGroup) linkedPairs() []pairing {
	var pairs []pairing
	for _, cond := range g.conds {
		var touched []int
		for i, input := range g.inputs {
			if cond.reads.Meets(input.Outputs()) {
				touched = append(touched, i)
			}
		}
		if len(touched) != 2 {
			continue
		}
		pair := pairing{first: touched[0], second: touched[1]}
		switch _, isKey := logical.Across(cond.Expr, g.inputs[pair.first].Outputs(), g.inputs[pair.second].Outputs()); {
		case isKey && cond.movable:
			pair.link = linkedByKey
		case isKey:
			pair.link = linkedByFallibleKey
		case cond.movable:
			pair.link = linkedByCondition
		default:
			continue
		}
		if !slices.Contains(pairs, pair) {
			pairs = append(pairs, pair)
		}
	}
	return pairs
}

func (g *joinGroup) smallestPair() pairing {
	order := make([]int, len(g.inputs))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(g.Rows(g.inputs[a]), g.Rows(g.inputs[b])) })
	return pairing{first: min(order[0], order[1]), second: max(order[0], order[1]), link: unlinked}
}

// join joins a pair on the conditions that it can test. Those that can fail wait
// for the last join, except a key that is needed and the guards before it.
func (g *joinGroup) join(pair pairing, last bool) *node {
	left, right := g.inputs[pair.first], g.inputs[pair.second]
	both := left.Outputs().Union(right.Outputs())
	var conds []*expr.Expr
	wantsKey := pair.link == linkedByFallibleKey
	for _, cond := range g.conds {
		if last || cond.reads.Within(both) && (cond.movable || wantsKey) {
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
