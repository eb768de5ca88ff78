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
