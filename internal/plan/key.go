package plan

import "slices"

// ShortestKey returns the smallest set in Unique, or nil if there is none.
func (n *Node) ShortestKey() []int {
	if len(n.Unique) == 0 {
		return nil
	}
	return slices.MinFunc(n.Unique, func(a, b []int) int { return len(a) - len(b) })
}
