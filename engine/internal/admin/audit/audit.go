// Package audit looks for what makes dynamic tables slow, large or stale, and says what to do about it.
package audit

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/refresh"
	"github.com/deltaloom/deltaloom/engine/internal/settings"
)

const (
	// largeFanOut is the number of joined rows for one input row from which a join is reported.
	largeFanOut = 100
	// Something that happened in at least repeated of a table's last window refreshes keeps happening.
	repeated, window = 3, 10
)

// Finding is one row of AUDIT.
type Finding struct{ Object, Finding, Advice string }

// Auditor examines one snapshot.
type Auditor struct {
	*refresh.Runtime
	catalog.Snapshot
	Context  context.Context
	Settings *settings.Settings

	records  []refresh.Record
	survey   *refresh.Survey
	findings []Finding
}

// Run returns the findings about a relation and the tables that it reads, or about all if it is nil.
func (a *Auditor) Run(only *catalog.Entry) ([]Finding, error) {
	a.records, a.survey = a.History.Records(), refresh.NewSurvey(a.Snapshot, a.Now())
	for _, entry := range a.Catalog.Entries() {
		checks := []func(*catalog.Entry) error{
			a.fanOut, a.drift, a.outdatedMeaning, a.missedFreshness, a.awaitedInputs, a.fullRefreshes, a.pinnedHistory,
		}
		switch {
		case entry.Kind == catalog.Table && (only == nil || entry == only || a.Catalog.Reaches(only.Bindings, entry.ID)):
			checks = []func(*catalog.Entry) error{a.outdatedChecks, a.couldBeAppendOnly}
		case entry.Dynamic == nil || only != nil && entry != only:
			continue
		}
		for _, check := range checks {
			if err := check(entry); err != nil {
				return nil, err
			}
		}
	}
	return a.findings, nil
}

func (a *Auditor) report(entry *catalog.Entry, finding, advice string) {
	a.findings = append(a.findings, Finding{entry.DisplayName(), finding, advice})
}

func rows(count int64) string {
	if count == 1 {
		return "1 row"
	}
	return fmt.Sprintf("%d rows", count)
}

func (a *Auditor) fanOut(entry *catalog.Entry) error {
	if !entry.Dynamic.Incremental {
		return nil
	}
	fanOuts := refresh.FanOuts(a.Snapshot, entry)
	for _, id := range entry.Dynamic.Inputs {
		if input := a.Catalog.Entry(id); fanOuts[id] >= largeFanOut && !input.AppendOnly {
			a.report(entry, fmt.Sprintf("join fan-out: one changed row of %s rewrites about %.0f joined rows", input.SQLName(), fanOuts[id]),
				fmt.Sprintf("if %s changes often, join it at query time in a plain view, or make it a dimension join with FOR SYSTEM_TIME AS OF PROCTIME()", input.SQLName()))
		}
	}
	return nil
}

func (a *Auditor) drift(entry *catalog.Entry) error {
	if a.HasCountedForgotten(entry) {
		return nil
	}
	drift, err := a.Drift(a.Context, a.Snapshot, a.Settings, entry)
	if err == nil && drift.Exists() {
		a.report(entry,
			fmt.Sprintf("dimension join has drifted: %d of its %d rows are not what today's dimension gives, and %d are missing",
				drift.Unexpected, drift.Rows, drift.Missing),
			fmt.Sprintf("run REFRESH OVERWRITE TABLE %s to match every row again, or use an ordinary join if it must follow the dimension", entry.SQLName()))
	}
	return err
}

func (a *Auditor) outdatedMeaning(entry *catalog.Entry) error {
	differences := entry.Dynamic.Outdated()
	if len(differences) == 0 {
		return nil
	}
	advice := fmt.Sprintf("run REFRESH OVERWRITE TABLE %s to compute it as of today", entry.SQLName())
	switch {
	case a.HasCountedForgotten(entry):
		advice = fmt.Sprintf("use CREATE OR REPLACE DYNAMIC TABLE %s WITH (keep_totals = true) to compute new rows as of today", entry.SQLName())
	case a.IsPrimaryData(entry):
		advice += ", which matches every row again"
	}
	a.report(entry, "keeps an earlier meaning, to stay consistent with what it has stored: "+strings.Join(differences, ", and "), advice)
	return nil
}

// recent returns how many of a table's latest refreshes there are of a kind, and those among them that went badly.
func (a *Auditor) recent(entry *catalog.Entry, isOfKind, isBad func(refresh.Record) bool) (count int, bad []refresh.Record) {
	for _, record := range slices.Backward(a.records) {
		if record.ID == entry.ID && isOfKind(record) && count < window {
			if count++; isBad(record) {
				bad = append(bad, record)
			}
		}
	}
	return count, bad
}

func (a *Auditor) missedFreshness(entry *catalog.Entry) error {
	options := entry.Dynamic.Options
	if options.Paused {
		return nil
	}
	if err := a.History.Failure(entry.ID); err != nil {
		a.report(entry, "misses its freshness, because its refreshes fail: "+err.Error(),
			"correct the rows, or the query or refresh_guc options of the table that the error names; it then recovers by itself")
		return nil
	}
	count, late := a.recent(entry, func(r refresh.Record) bool { return r.Lag != 0 }, func(r refresh.Record) bool { return r.Lag > options.Freshness })
	if options.Freshness != 0 && len(late) >= repeated {
		a.report(entry, fmt.Sprintf("keeps missing its freshness of %s: %d of its last %d scheduled refreshes ended late, the latest %s behind after running for %s",
			options.Freshness, len(late), count, late[0].Lag, late[0].Duration),
			fmt.Sprintf("raise the freshness of %[1]s to at least twice the time of a refresh, "+
				"or find the costly step with EXPLAIN ANALYZE REFRESH TABLE %[1]s", entry.SQLName()))
	}
	return nil
}

func (a *Auditor) awaitedInputs(entry *catalog.Entry) error {
	for _, paused := range a.survey.Awaited(entry) {
		a.report(entry, fmt.Sprintf("is stale, because it is fed by %s, which is paused and not up to date", paused.SQLName()), catchUpAdvice(paused))
	}
	return nil
}

func catchUpAdvice(paused *catalog.Entry) string {
	return fmt.Sprintf("run REFRESH TABLE %[1]s, or resume it with ALTER TABLE %[1]s SET (auto_refresh_enable = true)", paused.SQLName())
}

func (a *Auditor) fullRefreshes(entry *catalog.Entry) error {
	setFull := fmt.Sprintf("ALTER TABLE %s SET (auto_refresh_mode = 'full')", entry.SQLName())
	if reason := entry.Dynamic.FullReason; reason != "" {
		a.report(entry, "falls back to full refresh every time, because "+reason,
			"move that construct into a plain view over this table, or run "+setFull+" if this is meant")
		return nil
	}
	count, full := a.recent(entry, func(r refresh.Record) bool { return r.StartedBy != refresh.ReasonDefined }, func(r refresh.Record) bool { return r.Choice.FallsBack() })
	if entry.Dynamic.Options.Mode == catalog.ModeAuto && len(full) >= repeated {
		a.report(entry, fmt.Sprintf("keeps falling back to full refresh: %d of its last %d refreshes, the latest because %s", len(full), count, full[0].Choice.Reason()),
			"refresh it more often so that each change is smaller, or run "+setFull+" to stop keeping state that goes unused")
	}
	return nil
}

func (a *Auditor) pinnedHistory(entry *catalog.Entry) error {
	if !entry.Dynamic.Options.Paused {
		return nil
	}
	derived := a.Root.Object(entry.ID).Derived
	for _, id := range entry.Dynamic.Inputs {
		input, current := a.Catalog.Entry(id), a.Root.Object(id).Table
		var finding string
		switch {
		case derived == nil && input.Retention != 0:
			finding = fmt.Sprintf("it has never been built, so the retention of %s forgets nothing", input.SQLName())
		case derived == nil || derived.Inputs[id] == nil || derived.Inputs[id].SameRows(current):
			continue
		default:
			inserted, deleted := current.ChangedSince(derived.Inputs[id])
			finding = fmt.Sprintf("it holds an old version of %s, which has had %s inserted and %d deleted since", input.SQLName(), rows(inserted), deleted)
			if input.Retention != 0 {
				finding += ", and whose retention cannot forget the new ones"
			}
		}
		a.report(entry, "paused, and pins history: "+finding, catchUpAdvice(entry)+", or run DROP TABLE "+entry.SQLName())
	}
	return nil
}
