package access

import (
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

// readExtremes passes on rows that have the same extremes as t. Each has a value in one column.
func (o *Scan) readExtremes(t *state.Table, emit core.Emitter) error {
	o.profile.noteChunk(t, -1)
	for _, call := range o.extremes {
		col := call.Args[0]
		err := t.ScanExtreme(o.node.Scan.Slots[col], call.Func == plan.Max, func(values *vector.Vector, chunk int) error {
			o.profile.noteChunk(t, chunk)
			b := &vector.Batch{Cols: make([]*vector.Vector, len(o.node.Columns)), Len: values.Len()}
			for i, column := range o.node.Columns {
				b.Cols[i] = values
				if i != col {
					b.Cols[i] = vector.NewNulls(column.Type, b.Len)
				}
			}
			return emit(b)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
