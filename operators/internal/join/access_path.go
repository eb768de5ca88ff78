package join

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

func (o *join) Search(spec *physical.AccessPath, inputs []core.AccessPath) core.AccessPath {
	return &joinPath{o, slices.Index(spec.Node.Inputs, spec.Inputs[0].Node), inputs[0]}
}

// joinPath finds a join's rows by finding those of one side and joining them
// again, so that a chain of joins stores nothing in between.
type joinPath struct {
	join  *join
	side  int
	first core.AccessPath
}

// Size allows reading everything only where the join cannot multiply rows.
func (p *joinPath) Size(s *core.Step, at core.Moment) int64 {
	if other := p.join.sides[1-p.side]; !other.node.IsUniqueOn(other.keys) {
		return -1
	}
	return p.first.Size(s, at)
}

func (p *joinPath) Lookup(s *core.Step, at core.Moment, wanted *core.Probes, found core.FoundFunc) error {
	o, d := p.join, p.side
	return p.first.Lookup(s, at, wanted, func(b *vector.Batch, probeRows []int32) error {
		out := func(joined *vector.Batch, rows []int32) error {
			return core.SplitFound(joined, core.PickProbeRows(probeRows, rows), found)
		}
		if at != core.Kept || !o.testsForMatch(d) {
			return o.probe(s, d, b, o.matcher(s, d, at), out)
		}
		if o.returnsPairs() {
			if err := o.emitPairs(s, d, b, o.matcher(s, d, core.Kept), nil, out); err != nil {
				return err
			}
		}
		was, is, err := o.matchedAtBothEnds(s, d, b)
		if err != nil {
			return err
		}
		return o.emitUnpaired(d, b, func(i int) bool { return was[i] == is[i] }, is, out)
	})
}

func (p *joinPath) Tables(s *core.Step, at core.Moment) []*state.Table {
	other := p.join.sides[1-p.side].access
	if other == nil {
		return nil
	}
	first, second := p.first.Tables(s, at), other.Tables(s, at)
	if first == nil || second == nil {
		return nil
	}
	return append(first, second...)
}

func (p *joinPath) Describe(x *core.Explainer) string { return p.first.Describe(x) + ", then its join" }
