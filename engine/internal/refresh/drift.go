package refresh

import (
	"context"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/settings"
	"github.com/deltaloom/deltaloom/operators"
)

// Difference counts a table's rows, those of a query that it lacks, and those that the query does not give.
type Difference struct{ Rows, Missing, Unexpected int64 }

// Exists reports whether there is any difference.
func (d Difference) Exists() bool { return d.Missing+d.Unexpected > 0 }

// Drift compares a dimension join's result with the ordinary join of the facts that it has seen and today's dimensions.
// Any other table has none.
func (r *Runtime) Drift(ctx context.Context, s catalog.Snapshot, values *settings.Settings, entry *catalog.Entry) (d Difference, err error) {
	object, dynamic := s.Root.Object(entry.ID), entry.Dynamic
	if len(dynamic.Dimensions) == 0 || !dynamic.Incremental || object.Derived == nil {
		return d, nil
	}
	program, err := dynamic.Program()
	if err != nil {
		return d, err
	}
	stored, err := SourceOf(s, entry.ID)
	if err != nil {
		return d, err
	}
	c := r.NewContext(ctx, s, values, program.Env(ProgressOf(object).Now))
	c.Source = func(id uint64) (operators.Source, error) {
		if seen := object.Derived.Inputs[id]; seen != nil {
			return operators.Source{Table: seen}, nil
		}
		return SourceOf(s, id)
	}
	d.Rows, d.Missing, d.Unexpected, err = program.Query.Verify(c, stored)
	return d, err
}
