package audit

import (
	"fmt"
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
)

func (a *Auditor) couldBeAppendOnly(entry *catalog.Entry) error {
	table := a.Root.Object(entry.ID).Table
	if inserted, deleted := table.ChangedSince(a.Store.NewTable(nil)); entry.AppendOnly || inserted == 0 || deleted != 0 {
		return nil
	}
	// The option cannot change under any of these.
	readers := slices.DeleteFunc(a.Catalog.Readers(entry.ID), func(reader *catalog.Entry) bool { return !reader.Dynamic.Incremental })
	saved, err := a.retractionBytes(readers, entry)
	if err != nil || saved == 0 {
		return err
	}
	dropped := a.dropOrder(readers)
	changing := slices.DeleteFunc(slices.Clone(dropped), a.wouldComeBackAlike)
	if slices.ContainsFunc(changing, a.HasCountedForgotten) {
		return nil // No saving is worth such totals.
	}
	advice := fmt.Sprintf("if it only ever grows, drop %s, run ALTER TABLE %s SET (append_only = true), and create what you dropped again",
		catalog.Describe(dropped), entry.SQLName())
	if len(changing) != 0 {
		advice += fmt.Sprintf("; that replaces the rows of %s with what today's data gives", catalog.Describe(changing))
	}
	a.report(entry, fmt.Sprintf("could be append-only: it has %s and none was ever updated or deleted, so that would save %d bytes of state",
		rows(table.Rows()), saved), advice)
	return nil
}

// retractionBytes measures the state that readers keep only because input could lose rows.
func (a *Auditor) retractionBytes(readers []*catalog.Entry, input *catalog.Entry) (size int64, err error) {
	for _, reader := range readers {
		program, err := reader.Dynamic.Program()
		if err != nil {
			return 0, err
		}
		if reader.Dynamic.Follows(input.ID) {
			size += program.View.RetractionBytes(a.Root.Object(reader.ID).Derived, input.ID)
		}
	}
	return size, nil
}

// dropOrder lists entries and all that depends on them, each after its dependants.
func (a *Auditor) dropOrder(entries []*catalog.Entry) (order []*catalog.Entry) {
	var visit func([]*catalog.Entry)
	visit = func(entries []*catalog.Entry) {
		for _, entry := range entries {
			// A temporary view may be another session's, which no name here could mean.
			if !entry.IsTemporary() && !slices.Contains(order, entry) {
				visit(a.Catalog.Dependants(entry.ID))
				order = append(order, entry)
			}
		}
	}
	visit(entries)
	return order
}

func (a *Auditor) wouldComeBackAlike(entry *catalog.Entry) bool {
	return entry.Dynamic == nil || !a.IsPrimaryData(entry) && !entry.Dynamic.Options.Paused
}
