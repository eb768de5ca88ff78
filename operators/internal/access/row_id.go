package access

import (
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

// rowIDPath finds a table's rows by their ids, at Before or After. Unlike an indexPath it
// cannot take one version for the other, as even an update that changes nothing gives a row a new id.
type rowIDPath struct{ scan *Scan }

func (p rowIDPath) table(s *core.Step, at core.Moment) *state.Table {
	if at == core.Before {
		return s.Before.Inputs[p.scan.node.Scan.Table]
	}
	return s.Inputs[p.scan.node.Scan.Table]
}

func (p rowIDPath) Size(s *core.Step, at core.Moment) int64 { return p.table(s, at).Rows() }

func (p rowIDPath) Tables(*core.Step, core.Moment) []*state.Table { return nil }

func (p rowIDPath) Describe(*core.Explainer) string { return "row ids of " + p.scan.node.Scan.Name }

func (p rowIDPath) Lookup(s *core.Step, at core.Moment, wanted *core.Probes, found core.FoundFunc) error {
	counted := func(b *vector.Batch, probeRows []int32) error {
		s.Stats.RowsRead += int64(b.Len)
		p.scan.profile.noteLookup(b.Len)
		if err := s.CheckInterrupt(); err != nil {
			return err
		}
		return core.SplitFound(b, probeRows, found)
	}
	table, slots := p.table(s, at), p.scan.node.Scan.Slots
	if wanted == nil {
		return table.Scan(slots, nil, func(b *vector.Batch) error { return counted(b, nil) })
	}
	return table.Fetch(wanted.Cols[0].Words, slots, counted)
}
