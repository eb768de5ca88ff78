package catalog

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/expr/builtin"
	"github.com/deltaloom/deltaloom/internal/plan"
)

// A check has a meaning too. Were email = lower(email) suddenly to know É, a row that has long been
// stored could no longer be updated. So a check keeps its revision until every row passes today's.

// IsOutdated reports whether the check is evaluated under an earlier revision of the functions.
func (c Check) IsOutdated() bool {
	return builtin.Meaning{Revision: c.Revision}.Predates(builtin.LatestRevision())
}

// Env returns what the check is evaluated under in a statement.
func (c Check) Env(statement *expr.Env) *expr.Env {
	if !c.IsOutdated() {
		return statement
	}
	env := *statement
	env.Meaning = builtin.Meaning{Revision: c.Revision, Zones: new(datetime.ZoneBook)}
	if c.Revision == builtin.FirstRevision {
		env.Meaning.Zones.KeepFirstRevision()
	}
	return &env
}

// AsFilter returns the condition as a plan without an input.
func (c Check) AsFilter() *plan.Node { return &plan.Node{Filter: &plan.Filter{Predicate: c.Condition}} }

// UsesCorrections reports whether today's functions may give the check another verdict.
func (c Check) UsesCorrections() bool {
	corrected, filter := builtin.CorrectedSince(c.Revision), c.AsFilter()
	isCorrected := func(name string) bool { return slices.Contains(corrected, name) }
	return slices.ContainsFunc(append(Functions(filter), namesIn(c.Source.Text)...), isCorrected) ||
		c.Revision == builtin.FirstRevision && correctedDates(filter, c.Source.Text) != nil
}

// WantsRenewal reports whether a dynamic table or one of a table's checks is outdated, or may be.
func (e *Entry) WantsRenewal() bool {
	return e.Dynamic != nil && e.Dynamic.WantsRenewal() || slices.ContainsFunc(e.Checks, Check.IsOutdated)
}
