package state

import "github.com/deltaloom/deltaloom/state/internal/wire"

func (e *encoder) history(o *Object) {
	h := o.History
	e.Uint(h.floor)
	e.Int(h.retention.Time)
	e.Int(h.retention.Bytes)
	if e.Bool(h.log != nil); h.log != nil {
		e.table(h.log.rows)
		e.Uint(h.log.through)
		e.Count(len(h.log.stamps))
		for _, s := range h.log.stamps {
			e.Uint(s.version)
			e.Int(s.time)
		}
	}
	// Old versions are only scanned, so their indexes need not be stored.
	stored := map[*Table]*Table{o.Table: o.Table}
	e.Count(len(h.recent))
	for _, step := range h.recent {
		e.Uint(step.Version)
		e.Bool(step.Descends)
		e.Int(step.cost)
		for _, contents := range []Contents{step.Before, step.After} {
			if e.Bool(contents.Table != nil); contents.Table == nil {
				e.trees(contents.Fingerprint, contents.Trees)
				continue
			}
			if stored[contents.Table] == nil {
				stored[contents.Table] = contents.Table.withoutIndexes()
			}
			e.numberedTable(stored[contents.Table])
		}
	}
}

func (d *decoder) history() History {
	h := History{floor: d.Uint(), retention: Retention{Time: d.Int(), Bytes: d.Int()}}
	if d.Bool() {
		h.log = &changeLog{rows: d.table(), through: d.Uint()}
		h.log.stamps = readList(d, func() stamp { return stamp{d.Uint(), d.Int()} })
		if len(h.log.rows.types) < 2 {
			d.Fail(wire.ErrCorrupt)
		}
	}
	h.recent = readList(d, func() Step {
		step := Step{Version: d.Uint(), Descends: d.Bool(), cost: d.Int(), Before: d.contents(), After: d.contents()}
		if step.Descends && (step.Before.Table == nil || step.After.Table == nil) {
			d.Fail(wire.ErrCorrupt)
		}
		return step
	})
	return h
}

func (d *decoder) contents() Contents {
	if d.Bool() {
		return Contents{Table: d.numberedTable()}
	}
	if fingerprint, trees := d.trees(); len(trees) > 0 {
		return Contents{Trees: trees, Fingerprint: fingerprint}
	}
	return Contents{}
}

// redo applies logged changes to a base table. Those that its history keeps are
// applied one at a time, and the rest as one write.
func (o *Object) redo(changes []tableChange) (err error) {
	indexed, together := o.Table, 0
	if o.History.retention.Time == 0 {
		together = max(len(changes)-recentSteps, 0)
	}
	// Indexes are extended at the end, so that they never see the rows that came and went.
	if o.Table = o.Table.withoutIndexes(); together > 0 {
		if o.Table, err = o.Table.redo(changes[:together]); err != nil {
			return err
		}
		o.History = o.History.Restarted(changes[together-1].version)
	}
	for i := together; i < len(changes); i++ {
		before := *o
		if o.Table, err = o.Table.redo(changes[i : i+1]); err != nil {
			return err
		}
		o.History = o.History.With(changes[i].version, &before, o, true, 0)
	}
	o.Table, err = o.Table.withIndexesOf(indexed)
	return err
}
