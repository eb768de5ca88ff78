package audit

import (
	"context"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/refresh"
	"github.com/deltaloom/deltaloom/engine/internal/settings"
	"github.com/deltaloom/deltaloom/engine/internal/txn"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/operators"
)

// Verify compares a dynamic table with its query, run afresh. One that may lag
// is compared with the inputs that it stands for, so lag is no difference.
func Verify(
	ctx context.Context, r *refresh.Runtime, tx *txn.Tx, survey *refresh.Survey, values *settings.Settings, entry *catalog.Entry,
) (d refresh.Difference, err error) {
	if function := entry.Dynamic.Volatile; function != "" {
		return d, sqlerr.Unsupported("VERIFY of a query that calls the volatile function %s", function)
	}
	if input := tx.Forgetful(entry); input != nil {
		return d, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState,
			"cannot verify %s, because the retention of %s forgets rows that it has counted", entry, input)
	}
	if kept := tx.Root.Object(entry.ID); entry.Dynamic.Options.Paused && kept.Derived == nil && kept.Table != nil && kept.Table.Rows() > 0 {
		return d, sqlerr.WithHint(sqlerr.New(sqlerr.ObjectNotInPrerequisiteState,
			"cannot verify %s, because it is paused and its rows are those of an earlier definition", entry),
			"run REFRESH TABLE %s first", entry.SQLName())
	}
	program, err := entry.Dynamic.Program()
	if err != nil {
		return d, err
	}
	survey.MoveTo(tx.Snapshot)
	if entry.Dynamic.IsAlwaysFresh() && survey.IsBehind(entry) {
		if err := tx.CatchUp(ctx, []*catalog.Entry{entry}); err != nil {
			return d, err
		}
	}
	env := program.Env(values.Now(tx.Now))
	c := r.NewContext(ctx, tx.Snapshot, values, env)
	if object := tx.Root.Object(entry.ID); object.Derived != nil && (r.Suspended || !entry.Dynamic.IsAlwaysFresh()) {
		env.Now = refresh.ProgressOf(object).Now
		current := c.Source
		c.Source = func(id uint64) (operators.Source, error) {
			if table := object.Derived.Inputs[id]; table != nil {
				return operators.Source{Table: table}, nil
			}
			return current(id)
		}
	}
	stored, err := refresh.SourceOf(tx.Snapshot, entry.ID)
	if err != nil {
		return d, err
	}
	d.Rows, d.Missing, d.Unexpected, err = program.Query.Verify(c, stored)
	return d, err
}
