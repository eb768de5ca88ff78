package catalog

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/deltaloom/deltaloom/internal/data/datetime"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/expr/builtin"
	"github.com/deltaloom/deltaloom/internal/plan"
)

// A retraction has to compute what the insertion computed, yet the same plan gives other answers once a
// country changes its clocks or a function is corrected. So a dynamic table keeps its meaning: the
// revision of the functions, the version of Unicode, and the rules of each zone that it has used. It is
// always evaluated under these, which keeps it consistent. Where today's differ it is outdated, and package
// ddl plans it afresh unless that would lose something.

// SetMeaning gives a plan that has just been made today's meaning. used has the zones that planning has read.
func (d *Dynamic) SetMeaning(used *datetime.ZoneBook) {
	d.Revision, d.Unicode, d.NamedZones, d.AssumesZones = builtin.LatestRevision(), UnicodeOf(d.Plan), used.Names(), false
	d.outdated = nil
}

// UnicodeOf returns today's version of Unicode if a plan depends on that, and otherwise "".
func UnicodeOf(root *plan.Node) string {
	if slices.ContainsFunc(Functions(root), builtin.ReadsUnicode) {
		return unicode.Version
	}
	return ""
}

// Outdated says how the table's meaning differs from today's. It is empty if it does not.
func (d *Dynamic) Outdated() []string { return d.outdated }

// WantsRenewal reports whether the table is outdated, or may be.
func (d *Dynamic) WantsRenewal() bool { return len(d.outdated) != 0 || d.AssumesZones }

var (
	callOrOperator      = regexp.MustCompile(`(\w+)"?\s*\(|(!?~~?\*?|\^|\|\|/)`)
	keywordsAsOperators = strings.NewReplacer("ilike", " ~~* ", "similar to", " ~ ")
)

// namesIn lists what may be the stored names of the functions that SQL text calls.
func namesIn(sql string) (names []string) {
	for _, match := range callOrOperator.FindAllStringSubmatch(keywordsAsOperators.Replace(strings.ToLower(sql)), -1) {
		names = append(names, match[1]+match[2])
	}
	return names
}

// findOutdated works Outdated out. Neither side of the comparison changes while the program runs.
func (c *Catalog) findOutdated(entry *Entry) (differences []string) {
	d := entry.Dynamic
	for _, zone := range d.changedZones {
		differences = append(differences, "the rules of time zone "+zone+" have changed")
	}
	var sql string
	if d.Revision < builtin.LatestRevision() {
		sql = c.wholeText(entry)
	}
	if d.Revision == builtin.FirstRevision {
		differences = slices.Concat(differences, correctedDates(d.Plan, sql), correctedNumbers(d.Plan, sql), correctedOrder(d.Plan, sql))
	}
	if d.Unicode != "" && d.Unicode != unicode.Version {
		differences = append(differences, "Unicode "+d.Unicode+" has given way to "+unicode.Version)
	}
	corrected := builtin.CorrectedSince(d.Revision)
	if len(corrected) == 0 {
		return differences
	}
	// A call on constants is no longer in the plan, but its answer is.
	used := append(Functions(d.Plan), namesIn(sql)...)
	for _, name := range slices.Compact(slices.Sorted(slices.Values(corrected))) {
		if slices.Contains(used, name) {
			differences = append(differences, "the answers of "+name+" have been corrected")
		}
	}
	return differences
}

// wholeText returns an entry's query, and those of the views that it reads at any depth.
func (c *Catalog) wholeText(entry *Entry) string {
	var text strings.Builder
	seen := map[uint64]bool{}
	for pending := []*Entry{entry}; len(pending) > 0; pending = pending[1:] {
		text.WriteString(pending[0].Query + "\n")
		for _, binding := range pending[0].Bindings {
			if read := c.Entry(binding.ID); read != nil && read.Kind == View && !seen[read.ID] {
				seen[read.ID], pending = true, append(pending, read)
			}
		}
	}
	return text.String()
}

// Functions lists the built-in functions that a plan calls. A cast, or a constant that one
// may have made, is "::" and the type of its result.
func Functions(root *plan.Node) []string {
	names := map[string]bool{}
	root.Walk(func(n *plan.Node) {
		if n.Unnest != nil {
			names[n.Unnest.Function] = true
		}
		for _, e := range n.Expressions() {
			expr.Walk(e, func(part *expr.Expr) bool {
				switch part.Op {
				case expr.OpCall:
					operator, _, _ := strings.Cut(part.Name, " ")
					names[operator] = true
				case expr.OpCast, expr.OpTryCast, expr.OpConst:
					names["::"+part.Type.Unconstrained().String()] = true
				}
				return true
			})
		}
	})
	return slices.Sorted(maps.Keys(names))
}
