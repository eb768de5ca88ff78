package migrate

import (
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/sqlparse"
)

func (m *migration) alterTableOptions(old, wanted *catalog.Entry, declared []sqlparse.Option) error {
	if old.AppendOnly == wanted.AppendOnly && old.EventTime == wanted.EventTime && old.Retention == wanted.Retention &&
		keepsChangesAlike(old, wanted.Changes) {
		return nil
	}
	if old.AppendOnly != wanted.AppendOnly {
		// Their state has another form for each value.
		incremental := slices.DeleteFunc(m.Catalog.Readers(old.ID), func(reader *catalog.Entry) bool { return !reader.Dynamic.Incremental })
		if err := m.dropDependants(old, incremental); err != nil {
			return err
		}
	}
	return m.setOptions(old, declared, "retention", "event_time", "append_only")
}

func (m *migration) alterDynamicOptions(old *catalog.Entry, declared []sqlparse.Option) error {
	options, changes := catalog.Options{Mode: catalog.ModeAuto}, catalog.ChangeRetention{}
	for _, option := range declared {
		set := options.Set
		if slices.Contains(catalog.ChangeOptions, option.Name) {
			set = changes.Set
		}
		if err := set(option); err != nil {
			return err
		}
	}
	if old.Dynamic.Options.Equal(options) && keepsChangesAlike(old, changes) {
		return nil
	}
	return m.setOptions(old, declared, catalog.DynamicOptionNames()...)
}

// isFollowed reports whether a subscription may have set a relation's change_retention, which a silent schema then leaves.
func isFollowed(entry *catalog.Entry) bool { return entry.Changes.Time == catalog.FollowedRetention }

func keepsChangesAlike(old *catalog.Entry, wanted catalog.ChangeRetention) bool {
	return old.Changes.Size == wanted.Size && (old.Changes.Time == wanted.Time || wanted.Time == 0 && isFollowed(old))
}

// setOptions sets the declared options, and resets the others.
func (m *migration) setOptions(entry *catalog.Entry, declared []sqlparse.Option, names ...string) error {
	var others []sqlparse.Option
	for _, name := range slices.Concat(names, catalog.ChangeOptions) {
		isDeclared := slices.ContainsFunc(declared, func(option sqlparse.Option) bool { return option.Name == name })
		if !isDeclared && (name != "change_retention" || !isFollowed(entry)) {
			others = append(others, sqlparse.Option{Name: name})
		}
	}
	return m.alter("set options", entry.DisplayName(), entry,
		sqlparse.AlterAction{Kind: sqlparse.ResetOptions, Options: others}, sqlparse.AlterAction{Kind: sqlparse.SetOptions, Options: declared})
}
