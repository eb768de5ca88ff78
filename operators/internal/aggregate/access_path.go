package aggregate

import (
	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

func (o *Aggregate) Search(spec *physical.AccessPath, _ []core.AccessPath) core.AccessPath {
	p := &groupPath{o, make([]int, len(spec.Cols))}
	for i, col := range spec.Cols {
		p.probeCols[col] = i
	}
	return p
}

// groupPath finds an aggregate's rows in its own state.
type groupPath struct {
	op *Aggregate
	// probeCols gives the probe column for each group column.
	probeCols []int
}

func (p *groupPath) Size(*core.Step, core.Moment) int64 { return -1 }

func (p *groupPath) Tables(*core.Step, core.Moment) []*state.Table { return nil }

func (p *groupPath) Describe(*core.Explainer) string { return "the aggregate's state" }

func (p *groupPath) Lookup(s *core.Step, at core.Moment, wanted *core.Probes, found core.FoundFunc) error {
	o := p.op
	sorted, probeRows := keys.Of(wanted.Count, vector.Pick(wanted.Cols, p.probeCols)...).Sorted()
	s.Stats.RowsRead += int64(wanted.Count)
	return core.EachStretch(sorted, []*state.Tree{o.Groups.Before(s), o.Groups.After(s)}, func(from, to int) error {
		return o.findGroups(s, at, sorted.Slice(from, to), probeRows[from:to], found)
	})
}

func (o *Aggregate) findGroups(s *core.Step, at core.Moment, sorted keys.Keys, probeRows []int32, found core.FoundFunc) error {
	tree := o.Groups.After(s)
	if at == core.Before {
		tree = o.Groups.Before(s)
	}
	stored, err := tree.Get(sorted)
	if err != nil {
		return err
	}
	exists := func(i int) bool { return stored.Weights[i] != 0 }
	var rows, old *vector.Batch
	if at != core.Kept {
		rows, err = o.results(s.Env, state.Entries{Keys: sorted, Rows: stored})
	} else if old, err = o.Groups.Before(s).Get(sorted); err == nil {
		var same []bool
		_, rows, same, err = o.compare(s.Env, sorted, old, stored)
		exists = func(i int) bool { return same[i] }
	}
	if err != nil {
		return err
	}
	present := core.RowsWhere(sorted.Len(), exists)
	if len(present) == 0 {
		return nil
	}
	return found(rows.Keep(present), vector.Pick(probeRows, present))
}
