package ddl

import (
	"strings"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/refresh"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// Refresh is a REFRESH statement that has been checked and has not yet run.
type Refresh struct {
	*refresh.Run
	Entry *catalog.Entry
	// Rebuild is set if the table's state is to be discarded.
	Rebuild bool

	editor *Editor
}

// FindDynamic returns the dynamic table with a name.
func (e *Editor) FindDynamic(name sqlparse.ObjectName) (*catalog.Entry, error) {
	entry, err := e.resolver().Find(name)
	if err == nil && entry.Dynamic == nil {
		return nil, errWrongKind(name, entry, string(catalog.DynamicTable))
	}
	return entry, err
}

// PlanRefresh checks a REFRESH statement.
func (e *Editor) PlanRefresh(node *sqlparse.Refresh) (*Refresh, error) {
	entry, err := e.FindDynamic(node.Table)
	if err == nil {
		entry, err = e.planForFirstBuild(entry)
	}
	if err != nil {
		return nil, err
	}
	r := &Refresh{Run: e.newRun(refresh.ReasonManual), Entry: entry, Rebuild: node.Overwrite, editor: e}
	var overrides catalog.Options
	forced := false
	for _, option := range node.Options {
		switch {
		case option.Name == "refresh_mode":
			err = r.setMode(option)
		case option.Name == "end_time":
			err = r.setTime(option)
		case option.Name == "force":
			forced, err = catalog.BoolOption(option)
		case strings.HasPrefix(option.Name, catalog.OverridePrefix):
			err = overrides.Set(option)
		default:
			err = catalog.UnknownOption(option, append([]string{"refresh_mode", "end_time", "force"}, catalog.OverrideOptions...)...)
		}
		if err != nil {
			return nil, sqlerr.Locate(err, option.Pos())
		}
	}
	if r.Rebuild && !forced && e.Root.Object(entry.ID).Derived != nil {
		if err := e.RefuseForgetful(entry, "rebuild"); err != nil {
			return nil, sqlerr.Locate(err, node.Pos())
		}
	}
	r.Overrides, e.provided = overrides.Overrides, e.Catalog
	if r.Rebuild && len(entry.Dynamic.Outdated()) != 0 {
		err = e.replan(entry, installing{sameQuery: true, deferred: true, rematches: true, forced: forced})
	} else {
		e.renewIfLossless(entry)
	}
	r.Snapshot, r.Entry = e.Snapshot, e.Catalog.Entry(entry.ID)
	return r, sqlerr.Locate(err, node.Pos())
}

func (r *Refresh) setMode(option sqlparse.Option) error {
	mode, err := catalog.ChoiceOption(option, catalog.ModeIncremental, catalog.ModeFull)
	if dynamic := r.Entry.Dynamic; mode == catalog.ModeIncremental && !dynamic.Incremental {
		reason := dynamic.FullReason
		if reason == "" {
			reason = "its auto_refresh_mode is 'full'"
		}
		return sqlerr.New(sqlerr.FeatureNotSupported, "%s cannot be refreshed incrementally: %s", r.Entry, reason)
	}
	r.Rebuild, r.Incremental = r.Rebuild || mode == catalog.ModeFull, mode == catalog.ModeIncremental
	return err
}

// setTime reads end_time in the zone that the table was created in.
func (r *Refresh) setTime(option sqlparse.Option) error {
	program, err := r.Entry.Dynamic.Program()
	if err != nil {
		return err
	}
	value := vector.WithCapacity(vector.TimestampTZ.Type(), 1)
	if err := expr.ParseAppend(value, option.Value, program.Zone); err != nil {
		return err
	}
	r.Time = value.Words[0]
	return nil
}

// Execute refreshes the table. The outcome is in r.Snapshot.
func (r *Refresh) Execute() error {
	before := r.Root.Object(r.Entry.ID).Table
	if err := r.Refresh(r.Entry, r.Rebuild); err != nil || before == nil || !r.Entry.Dynamic.IsAppendOnly() {
		return err
	}
	// Rematching, or leaving out forgotten rows, can take rows from a result that otherwise only grows.
	if _, deleted := r.Root.Object(r.Entry.ID).Table.ChangedSince(before); deleted == 0 {
		return nil
	}
	e := r.editor
	e.Snapshot, e.provided = r.Snapshot, r.Catalog
	err := e.replanReaders(r.Entry.ID, installing{sameQuery: true, shrunk: r.Entry.ID})
	r.Snapshot = e.Snapshot
	return err
}
