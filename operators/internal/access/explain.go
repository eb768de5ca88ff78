package access

import (
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/operators/internal/core"
)

func (o *Scan) Explain(x *core.Explainer) []core.Operator {
	names := o.node.ColumnLabels()
	x.Line("Scan %s (%s)", o.node.Scan.Name, strings.Join(names, ", "))
	if o.node.Scan.Groups {
		x.Note("Query rewrite: reads the groups of dynamic table %s", o.node.Scan.Name)
	}
	if x.Maintained && o.node.AppendOnly {
		x.Note("Append-only")
	}
	var r restriction
	for i, c := range o.conditions {
		if i == 0 || c.Source != o.conditions[i-1].Source {
			x.Note("Pushed down: %s", expr.Format(c.Source, names))
		}
		r = append(r, restrictedSlot{SlotTest: c.SlotTest, values: vector.New(vector.Int8.Type(), len(c.values))})
	}
	if o.extremes != nil {
		x.Note("Only the extremes, from chunk ranges")
	}
	var slots []int
	for _, supplied := range o.filters {
		r = append(r, restrictedSlot{supplied.SlotTest, vector.New(vector.Int8.Type(), 1), supplied.from})
		if !slices.Contains(slots, supplied.Slot) {
			slots = append(slots, supplied.Slot)
		}
	}
	if len(slots) > 0 {
		x.Note("Narrowed by the join: %s", o.node.ListSlots(slots))
	}
	if keySlots := o.lookupKey(x, r); len(keySlots) > 0 {
		x.Note("Look-up by key: %s", o.node.ListSlots(keySlots))
	}
	if p := o.profile; p != nil && p.table != nil {
		read, skipped := o.Chunks()
		x.Note("Chunks of %s: read=%d skipped=%d", o.node.Scan.Name, read, skipped)
	}
	if p := o.profile; p != nil && p.lookedUp > 0 {
		x.Note("Rows looked up: %d", p.lookedUp)
	}
	return nil
}

// lookupKey returns the slots by which a query found its rows, or would with few keys.
func (o *Scan) lookupKey(x *core.Explainer, r restriction) []int {
	source, err := o.source(x.Context)
	switch {
	case err != nil || x.Maintained:
	case source.Table != nil && o.profile != nil:
		return o.profile.keySlots
	case source.Table != nil:
		keySlots, _ := r.bestKey(source.Table)
		return keySlots
	case source.Grouped != nil:
		if slots := source.Grouped.KeySlots; len(r.keyPrefix(slots).Cols) == len(slots) {
			return slots
		}
	}
	return nil
}
