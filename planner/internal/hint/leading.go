package hint

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
)

type node = logical.Node

// Apply returns a FROM clause, whose items are given by name, with the joins that
// the hints ask for. It leaves a warning in c for each hint that it cannot obey.
func Apply(c *logical.Context, text string, from *node, items map[string]*node) *node {
	obeyed := false
	for _, hint := range split(text) {
		tree, err := parseLeading(hint)
		if err == nil && obeyed {
			err = errors.New("a SELECT can have only one Leading")
		}
		a := &arranger{items: items}
		if err == nil {
			err = a.checkNames(tree)
		}
		var arranged *node
		if err == nil {
			arranged, err = a.arrange(from, tree)
		}
		if err != nil {
			c.Warn(fmt.Sprintf("the hint %s is not used: %v", hint, err))
			continue
		}
		if from, obeyed = arranged, true; a.swapped != nil {
			c.Warn(fmt.Sprintf("the hint %s sets only the order: %s has to be the build side of its outer, lateral or dimension join", hint, a.swapped))
		}
	}
	return from
}

type arranger struct {
	items map[string]*node
	// swapped is a probe side that had to become a build side.
	swapped *order
}

func (a *arranger) checkNames(tree *order) error {
	names := tree.names()
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return fmt.Errorf("it names %q twice", name)
		}
		if a.items[name] != nil {
			continue
		}
		if hint := sqlerr.Suggest(&sqlerr.Error{}, name, slices.Sorted(maps.Keys(a.items))).Hint; hint != "" {
			return fmt.Errorf("FROM has no %q; %s", name, hint)
		}
		return fmt.Errorf("FROM has no %q", name)
	}
	return nil
}

// holds reports whether all the items of tree are at or below n.
func (a *arranger) holds(n *node, tree *order) bool {
	return logical.All(tree.names(), func(name string) bool {
		return n.Any(func(below *node) bool { return below == a.items[name] })
	})
}

func errChangesResult(tree *order) error {
	return fmt.Errorf("joining %s with %s first could change the result", tree.probe, tree.build)
}

// arrange returns n, which holds tree, with that tree's joins.
func (a *arranger) arrange(n *node, tree *order) (_ *node, err error) {
	if tree.probe == nil {
		return n, nil
	}
	if a.isMovable(n) {
		g := &group{arranger: a}
		g.collect(n)
		return g.rebuild(tree)
	}
	inputs := slices.Clone(n.Inputs)
	if i := slices.IndexFunc(inputs, func(input *node) bool { return a.holds(input, tree) }); i >= 0 {
		inputs[i], err = a.arrange(inputs[i], tree)
		return n.With(inputs...), err
	}
	// A join that cannot move obeys only a hint that has it where it is.
	sides := []*order{tree.probe, tree.build}
	if a.holds(inputs[0], tree.build) && n.Kind == plan.Full {
		slices.Reverse(inputs)
	} else if a.holds(inputs[0], tree.build) {
		a.swapped = tree.probe
		slices.Reverse(sides)
	}
	for i, side := range sides {
		if !a.holds(inputs[i], side) {
			return nil, errChangesResult(tree)
		}
		if inputs[i], err = a.arrange(inputs[i], side); err != nil {
			return nil, err
		}
	}
	n = n.With(inputs...).Copy()
	n.Fixed = true
	return n, nil
}

// isMovable reports whether n is a part of FROM that a group can take apart.
func (a *arranger) isMovable(n *node) bool {
	for _, item := range a.items {
		if n == item {
			return false
		}
	}
	return n.IsInner() || n.IsMovableLeft() || n.Op == logical.Filter && a.isMovable(n.Input())
}

// group is some inner and left joins, taken apart.
type group struct {
	*arranger
	// units are in the order of the query, and conds filter the join of them all.
	units []unit
	conds []*expr.Expr
}

// unit is an input of a group. If it is optional, it is still to be left-joined by on.
type unit struct {
	node     *node
	optional bool
	on       []*expr.Expr
}

func (g *group) collect(n *node) {
	if !g.isMovable(n) {
		g.units = append(g.units, unit{node: n})
		return
	}
	if n.Kind == plan.Left {
		if flat := n.Unnested(); flat != nil && g.isMovable(n.Inputs[1]) {
			g.collect(flat)
			return
		}
		g.collect(n.Input())
		g.units = append(g.units, unit{n.Inputs[1], true, n.Conds})
		return
	}
	for _, input := range n.Inputs {
		g.collect(input)
	}
	g.conds = append(g.conds, n.Conds...)
}

// rebuild joins the units that tree names, and then the others.
func (g *group) rebuild(tree *order) (*node, error) {
	var columns logical.Set
	for _, u := range g.units {
		columns = columns.Union(u.node.Outputs())
	}
	if _, err := g.merge(tree, columns); err != nil {
		return nil, err
	}
	units := slices.DeleteFunc(g.units, func(u unit) bool { return u.node == nil })
	optional, required := logical.Partition(units, func(u unit) bool { return u.optional })
	joined := required[0].node
	for _, u := range required[1:] {
		joined = logical.NewJoin(plan.Inner, joined, u.node)
	}
	for _, u := range optional {
		joined = logical.NewJoin(plan.Left, joined, u.node, u.on...)
	}
	return logical.Where(joined, g.conds...), nil
}

// merge makes one unit of those that tree names, and returns its position. The others lose their node.
func (g *group) merge(tree *order, columns logical.Set) (at int, err error) {
	if at = slices.IndexFunc(g.units, func(u unit) bool { return u.node != nil && g.holds(u.node, tree) }); at >= 0 {
		g.units[at].node, err = g.arrange(g.units[at].node, tree)
		return at, err
	}
	probe, err := g.merge(tree.probe, columns)
	if err != nil {
		return 0, err
	}
	build, err := g.merge(tree.build, columns)
	if err != nil {
		return 0, err
	}
	// The sides may share a unit, and merging the build side may have used up the probe's.
	if g.units[probe].node == nil || g.holds(g.units[probe].node, tree) || g.holds(g.units[build].node, tree) {
		return 0, errChangesResult(tree)
	}
	joined := attach(g.units[probe], g.units[build], columns)
	if joined == nil {
		probe, build, g.swapped = build, probe, tree.probe
		if joined = attach(g.units[probe], g.units[build], columns); joined == nil {
			return 0, errChangesResult(tree)
		}
	}
	joined.Fixed = true
	g.units[probe].node, g.units[build].node = joined, nil
	return probe, nil
}

// attach joins build to probe, or returns nil if that needs other columns of the group or changes its result.
func attach(probe, build unit, columns logical.Set) *node {
	if !build.optional {
		if probe.optional {
			return nil
		}
		return logical.NewJoin(plan.Inner, probe.node, build.node)
	}
	join := logical.NewJoin(plan.Left, probe.node, build.node, build.on...)
	if join.Free().Meets(columns) || probe.optional && !logical.RejectsPadding(build.on, probe.node) {
		return nil
	}
	return join
}
