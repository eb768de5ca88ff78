package bind

import (
	"github.com/deltaloom/deltaloom/planner/internal/hint"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
)

// hinted returns a FROM clause with its joins as a SELECT's hints ask.
func (b *Binder) hinted(text string, from source) source {
	if text == "" {
		return from
	}
	items := map[string]*logical.Node{}
	for _, it := range from.items {
		if it.name != "" && from.node.Any(func(n *logical.Node) bool { return n == it.node }) {
			items[it.name] = it.node
		}
	}
	from.node = hint.Apply(b.Context, text, from.node, items)
	return from
}
