package access

import (
	"fmt"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

func (o *Scan) Search(spec *physical.AccessPath, _ []core.AccessPath) core.AccessPath {
	if spec.ByRowID {
		return rowIDPath{o}
	}
	return &indexPath{o, vector.Pick(o.node.Scan.Slots, spec.Cols)}
}

// indexPath finds a table's rows through an index that the table shares with all its readers.
type indexPath struct {
	scan     *Scan
	keySlots []int
}

func (p *indexPath) table(s *core.Step, at core.Moment) *state.Table {
	id := p.scan.node.Scan.Table
	current := s.Inputs[id]
	if at == core.After {
		return current
	}
	switch old := s.Before.Inputs[id]; {
	case SeesNoChange(p.scan.node.Scan, old, current):
		return current
	case at == core.Before:
		return old
	default:
		return current.KeptSince(old)
	}
}

func (p *indexPath) Size(s *core.Step, at core.Moment) int64 { return p.table(s, at).Rows() }

func (p *indexPath) Lookup(s *core.Step, at core.Moment, wanted *core.Probes, found core.FoundFunc) error {
	counted := func(b *vector.Batch, probeRows []int32) error {
		s.Stats.RowsRead += int64(b.Len)
		p.scan.profile.noteLookup(b.Len)
		return core.SplitFound(b, probeRows, found)
	}
	table, slots := p.table(s, at), p.scan.node.Scan.Slots
	if at == core.Kept {
		old, current := p.table(s, core.Before), p.table(s, core.After)
		cancelled, err := p.scan.cancelledUpdates(s, old, current)
		if err != nil {
			return err
		} else if cancelled != nil {
			table, slots, counted = current, withRowID(slots), cancelled.onlyKept(current.Span(old), counted)
		}
	}
	if wanted == nil {
		return table.Scan(slots, nil, func(b *vector.Batch) error { return counted(b, nil) })
	}
	return table.Lookup(p.keySlots, wanted.Keys(), slots, counted)
}

func (p *indexPath) Tables(s *core.Step, at core.Moment) []*state.Table {
	current := p.table(s, core.After)
	if at == core.After || current.SameRows(p.table(s, core.Before)) {
		return []*state.Table{current}
	}
	return nil
}

func (p *indexPath) Describe(x *core.Explainer) string {
	n := p.scan.node
	text := fmt.Sprintf("shared index on %s (%s)", n.Scan.Name, n.ListSlots(p.keySlots))
	if x.Derived != nil {
		text += fmt.Sprintf(" (%d bytes)", x.Derived.Inputs[n.Scan.Table].IndexSize(p.keySlots))
	}
	return text
}
