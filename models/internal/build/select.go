package build

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/deltaloom/deltaloom/models/internal/sqltext"
)

// selector is a name with optional graph operators, each with an optional depth.
var selector = regexp.MustCompile(`^(?:(\d*)(\+))?([^+]+)(?:(\+)(\d*))?$`)

// selected returns the nodes that any of the selectors picks, with their tests, or all if there is none.
func (g *Graph) selected(selectors []string) (map[*Node]bool, error) {
	chosen := map[*Node]bool{}
	words := strings.Fields(strings.Join(selectors, " "))
	if len(words) == 0 && len(selectors) > 0 {
		return nil, errors.New("the selection is blank")
	}
	for _, word := range words {
		// A comma intersects.
		terms, hits := strings.Split(word, ","), map[*Node]int{}
		for _, term := range terms {
			picked, err := g.pick(term)
			if err != nil {
				return nil, err
			}
			for n := range picked {
				hits[n]++
			}
		}
		found := false
		for n, count := range hits {
			if count == len(terms) {
				chosen[n], found = true, true
			}
		}
		if !found {
			return nil, fmt.Errorf("no model matches all of %q; put spaces between models to select each", word)
		}
	}
	for _, n := range g.nodes {
		chosen[n] = chosen[n] || chosen[n.Subject] && canRun(n, chosen) || len(words) == 0
	}
	return chosen, nil
}

// canRun reports whether all that a test reads is sure to exist: it is selected, or a source, or what the subject is built from.
func canRun(test *Node, chosen map[*Node]bool) bool {
	inputs := map[*Node]bool{}
	spread(inputs, []*Node{test.Subject}, "", func(n *Node) []*Node { return n.Needs })
	return !slices.ContainsFunc(test.Needs, func(n *Node) bool { return !chosen[n] && n.Run != nil && !inputs[n] })
}

func (g *Graph) pick(term string) (map[*Node]bool, error) {
	parts := selector.FindStringSubmatch(term)
	if parts == nil {
		return nil, fmt.Errorf("%q is not a selector such as model, +model or model+", term)
	}
	var matched []*Node
	var known []string
	picked, readers := map[*Node]bool{}, map[*Node][]*Node{}
	for _, n := range g.nodes {
		spellings := n.spellings()
		if known = append(known, spellings...); slices.Contains(spellings, strings.TrimSuffix(strings.TrimPrefix(parts[3], "path:"), "/")) {
			matched, picked[n] = append(matched, n), true
		}
		for _, need := range n.Needs {
			readers[need] = append(readers[need], n)
		}
	}
	if matched == nil {
		return nil, fmt.Errorf("no model matches %q%s", parts[3], sqltext.Suggestion(parts[3], known))
	}
	if parts[2] != "" {
		spread(picked, matched, parts[1], func(n *Node) []*Node { return n.Needs })
	}
	if parts[4] != "" {
		spread(picked, matched, parts[5], func(n *Node) []*Node { return readers[n] })
	}
	return picked, nil
}

// spellings are the selectors that pick n: its name, its tags, its file and the folders around that.
func (n *Node) spellings() []string {
	spellings := []string{n.Name}
	for _, tag := range n.Tags {
		spellings = append(spellings, "tag:"+tag)
	}
	folders := strings.Split(n.Place.File, "/")
	for i := range folders {
		spellings = append(spellings, strings.Join(folders[:i+1], "/"))
		if i > 0 && i < len(folders)-1 && n.Subject == nil {
			spellings = append(spellings, strings.Join(folders[1:i+1], "."))
		}
	}
	return spellings
}

func spread(picked map[*Node]bool, frontier []*Node, depth string, next func(*Node) []*Node) {
	steps, err := strconv.Atoi(depth)
	seen := map[*Node]bool{}
	for ; len(frontier) > 0 && (err != nil || steps > 0); steps-- {
		var reached []*Node
		for _, n := range frontier {
			for _, other := range next(n) {
				if !seen[other] {
					seen[other], picked[other], reached = true, true, append(reached, other)
				}
			}
		}
		frontier = reached
	}
}
