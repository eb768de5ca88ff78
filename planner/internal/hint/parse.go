// Package hint reads the text of /*+HINT ... */ and rearranges a FROM clause to obey it.
package hint

import (
	"errors"
	"regexp"
	"strings"
)

// order is a tree of joins. A leaf names an item of FROM, and any other node joins probe with build.
type order struct {
	name         string
	probe, build *order
}

func (o *order) names() []string {
	if o.probe == nil {
		return []string{o.name}
	}
	return append(o.probe.names(), o.build.names()...)
}

func (o *order) String() string {
	if o.probe == nil {
		return o.name
	}
	return "(" + o.probe.String() + " " + o.build.String() + ")"
}

// split returns the hints of a comment: each ends where its parentheses close.
func split(text string) (hints []string) {
	depth, start := 0, 0
	for _, at := range token.FindAllStringIndex(text, -1) {
		switch text[at[0]] {
		case '(':
			depth++
		case ')':
			if depth--; depth <= 0 {
				hints, depth, start = append(hints, strings.Trim(text[start:at[1]], ", \t\r\n")), 0, at[1]
			}
		}
	}
	if rest := strings.TrimSpace(text[start:]); rest != "" {
		hints = append(hints, rest)
	}
	return hints
}

var (
	token     = regexp.MustCompile(`"(?:[^"]|"")+"|[()]|[^\s(),]+`)
	errSyntax = errors.New("write it as Leading(a b c) or Leading(a (b c))")
)

// A hint has a name and at most two parentheses for each join that a query may have.
const maxTokens = 1500

func parseLeading(text string) (*order, error) {
	tokens := token.FindAllString(text, -1)
	if len(tokens) == 0 || !strings.EqualFold(tokens[0], "leading") {
		return nil, errors.New("the only hint is Leading")
	}
	if len(tokens) < 2 || len(tokens) > maxTokens || tokens[1] != "(" {
		return nil, errSyntax
	}
	tree, rest := parseList(tokens[2:])
	if tree == nil || len(rest) > 0 {
		return nil, errSyntax
	}
	if tree.probe == nil {
		return nil, errors.New("it must name at least two tables")
	}
	return tree, nil
}

// parseList reads up to a closing parenthesis. It returns nil if there is none, or nothing before it.
func parseList(tokens []string) (tree *order, rest []string) {
	for len(tokens) > 0 {
		word := tokens[0]
		tokens = tokens[1:]
		next := &order{name: strings.ToLower(word)}
		switch {
		case word == ")":
			return tree, tokens
		case word == "(":
			if next, tokens = parseList(tokens); next == nil {
				return nil, nil
			}
		case len(word) > 2 && word[0] == '"':
			next.name = strings.ReplaceAll(word[1:len(word)-1], `""`, `"`)
		}
		if tree != nil {
			next = &order{probe: tree, build: next}
		}
		tree = next
	}
	return nil, nil
}
