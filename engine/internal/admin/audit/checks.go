package audit

import (
	"fmt"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/sqlparse"
)

func (a *Auditor) outdatedChecks(entry *catalog.Entry) error {
	for _, check := range entry.Checks {
		if !check.IsOutdated() || !check.UsesCorrections() {
			continue
		}
		name, reason := sqlparse.QuoteIdent(check.Name), "some rows do not pass it with today's corrected functions"
		if err := catalog.RefusedPattern(check.AsFilter()); err != nil {
			reason = "today it has an " + err.Error()
		}
		a.report(entry, fmt.Sprintf("check %s keeps an earlier meaning: %s", name, reason),
			fmt.Sprintf("correct the rows or the check: run ALTER TABLE %s DROP CONSTRAINT %s, and add it again", entry.SQLName(), name))
	}
	return nil
}
