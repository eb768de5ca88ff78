package ddl

import (
	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/expr/builtin"
)

// renewChecks gives today's meaning to each check of a table that all its rows then still pass.
func (e *Editor) renewChecks(id uint64) {
	for i, check := range e.Catalog.Entry(id).Checks {
		if !check.IsOutdated() {
			continue
		}
		trial, entry := *e, e.Catalog.Entry(id).Clone()
		var err error
		if check.UsesCorrections() {
			entry.Checks[i].Condition, err = e.conditionAsOfToday(entry, check)
		}
		if err == nil {
			entry.Checks[i].Revision = builtin.LatestRevision()
			err = trial.update(entry)
		}
		if err != nil {
			e.Logger.Warn("a check keeps its earlier meaning", "table", entry.DisplayName(), "check", check.Name, "error", err)
			continue
		}
		*e = trial
	}
}

// conditionAsOfToday binds a check's text again, since its constants were computed by earlier functions, and tries it on the stored rows.
func (e *Editor) conditionAsOfToday(entry *catalog.Entry, check catalog.Check) (*expr.Expr, error) {
	parsed, inZone, err := e.reread(entry, check.Source, check.Slots)
	if err != nil {
		return nil, err
	}
	if check.Condition, err = inZone.bindCondition(entry, parsed, "CHECK"); err != nil {
		return nil, err
	}
	if err := catalog.RefusedPattern(check.AsFilter()); err != nil {
		return nil, err
	}
	check.Revision = builtin.LatestRevision()
	return check.Condition, inZone.validateRows(entry, []catalog.Check{check})
}
