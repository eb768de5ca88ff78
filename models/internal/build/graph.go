package build

import (
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/models/internal/sqltext"
)

// Node is a model, a seed, a source or a test.
type Node struct {
	Name  string
	Place sqltext.Place
	Tags  []string
	Needs []*Node
	// Subject is the node that a test is about. If the test fails, what needs the subject is skipped.
	Subject *Node
	// Warnings are reported whenever the node is selected.
	Warnings []string

	// Run and Compile may be nil.
	Run     func(*Run) error
	Compile func(*Listing) error
}

// Need adds a dependency.
func (n *Node) Need(other *Node) {
	if !slices.Contains(n.Needs, other) {
		n.Needs = append(n.Needs, other)
	}
}

// Graph holds a project's nodes, each after those that it needs.
type Graph struct {
	// Before and After, if set, run around the selected nodes.
	Before, After *Node

	nodes    []*Node
	warnings []string
}

// NewGraph orders the nodes, with each test as early as it can be. The warnings are about the whole project.
func NewGraph(nodes []*Node, warnings []string) (*Graph, error) {
	g, done := &Graph{warnings: warnings}, map[*Node]bool{}
	var path []*Node
	var visit func(*Node) error
	visit = func(n *Node) error {
		if done[n] {
			return nil
		}
		if at := slices.Index(path, n); at >= 0 {
			return cycleError(append(path[at:], n))
		}
		path = append(path, n)
		for _, need := range n.Needs {
			if err := visit(need); err != nil {
				return err
			}
		}
		path, done[n], g.nodes = path[:len(path)-1], true, append(g.nodes, n)
		return nil
	}
	for _, n := range nodes {
		if n.Subject == nil {
			if err := visit(n); err != nil {
				return nil, err
			}
		}
	}
	g.insertTests(slices.DeleteFunc(slices.Clone(nodes), func(n *Node) bool { return n.Subject == nil }))
	return g, nil
}

func (g *Graph) insertTests(waiting []*Node) {
	others, done := g.nodes, map[*Node]bool{}
	g.nodes = nil
	for _, n := range others {
		g.nodes, done[n] = append(g.nodes, n), true
		waiting = slices.DeleteFunc(waiting, func(test *Node) bool {
			ready := !slices.ContainsFunc(test.Needs, func(need *Node) bool { return !done[need] })
			if ready {
				g.nodes = append(g.nodes, test)
			}
			return ready
		})
	}
}

func cycleError(cycle []*Node) error {
	var names []string
	for _, n := range cycle {
		names = append(names, n.Name)
	}
	return cycle[0].Place.Errorf("models depend on each other in a cycle: %s", strings.Join(names, " -> "))
}
