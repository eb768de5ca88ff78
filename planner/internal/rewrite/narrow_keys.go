package rewrite

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
)

// narrowKeys keeps a maintained join from storing an input whose keys come from
// several tables or are computed. If the equalities between one pair of tables
// already identify a row, it looks rows up by those and only checks the others.
func (r rewriter) narrowKeys(root *node) *node {
	if !r.Maintained {
		return root
	}
	return root.Transform(func(n *node) *node {
		if n.Op != logical.Join || isDimension(n) {
			return n
		}
		var pairs [][2]*node
		conds := map[[2]*node][]*expr.Expr{}
		for _, cond := range n.Conds {
			if key, ok := logical.Across(cond, n.Inputs[0].Outputs(), n.Inputs[1].Outputs()); ok {
				pair := [2]*node{n.Holder(key.Left), n.Holder(key.Right)}
				if conds[pair] == nil {
					pairs = append(pairs, pair)
				}
				conds[pair] = append(conds[pair], cond)
			}
		}
		for _, pair := range pairs {
			narrow := withConds(n, conds[pair], n.Inputs...)
			if len(pairs) > 1 && !slices.Contains(pair[:], nil) && (narrow.MatchesOnce(0) || narrow.MatchesOnce(1)) {
				n = n.Copy()
				n.KeyConds = conds[pair]
				break
			}
		}
		return n
	})
}
