package rewrite

// streamLimits lets a LIMIT take the first rows that come, where those are the first in order.
func (rewriter) streamLimits(root *node) *node {
	return root.Transform(func(n *node) *node {
		if isInOrder(n) {
			n = n.Copy()
			n.Order, n.InOrder = nil, false
		}
		return n
	})
}

func isInOrder(n *node) bool { return n.InOrder }
