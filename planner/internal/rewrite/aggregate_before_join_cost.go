package rewrite

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
)

const (
	// leastShrinkage is how many facts a group must have on average for its entry to cost less than theirs in an index.
	leastShrinkage = 4
	// leastCopiedShrinkage is that for groups which a join finds by a part of their key, and so stores again.
	leastCopiedShrinkage = 16
	// fewFacts say nothing of those to come. An empty table is taken to have as many.
	fewFacts = 1000
)

// pays reports whether the facts' groups are far fewer than the facts.
func (s *split) pays() bool {
	keys := logical.SetOf(s.keys...)
	if slices.ContainsFunc(s.facts.UniqueKeys(), func(key logical.Key) bool { return key.Columns.Within(keys) }) {
		return false
	}
	join := s.path[len(s.path)-1]
	joined, groups := s.joinedGroups(join)
	others := keys.Minus(joined).IDs()
	// A table is often defined before its inputs are loaded. Many facts for each row that they refer to is then the best guess.
	refersToKey := len(others) == 0 && join.MatchesOnce(1-slices.Index(join.Inputs, s.facts))
	if s.factRows() <= fewFacts && refersToKey {
		return true
	}
	if slices.ContainsFunc(s.keys, s.looksUnique) {
		return false
	}
	for _, key := range others {
		groups *= s.valuesOf(key)
	}
	if len(others) > 0 {
		return groups*leastCopiedShrinkage <= s.factRows()
	}
	return groups*leastShrinkage <= s.factRows()
}

// factRows leaves out the filters on a table, since its index would have all its rows.
func (s *split) factRows() float64 {
	n := s.facts
	for n.Op == logical.Filter || n.Op == logical.Map {
		n = n.Input()
	}
	return s.Rows(n)
}

// joinedGroups returns the keys that the lowest join looks facts up by, and estimates how many values they have together.
func (s *split) joinedGroups(join *node) (keys logical.Set, groups float64) {
	other := join.Inputs[1-slices.Index(join.Inputs, s.facts)]
	groups, referred := 1.0, 1.0
	for _, cond := range join.Conds {
		q, ok := logical.Across(cond, s.facts.Outputs(), other.Outputs())
		if !ok || !equatesColumns(cond) || keys.Has(q.Left.Index) {
			continue
		}
		keys.Add(q.Left.Index)
		groups *= s.valuesOf(q.Left.Index)
		// A sample overrates the values of a skewed column. Few facts refer to a row that does not exist.
		holder := other.Holder(q.Right)
		if holder == nil {
			holder = other
		}
		referred = max(referred, s.Rows(holder))
	}
	return keys, min(groups, referred)
}

// looksUnique reports whether the sample of a table's column had no value twice.
func (s *split) looksUnique(key id) bool {
	// The estimate may leave out the rows that are not in a full chunk yet.
	const newestRows = 1 << 14
	rows := s.factRows()
	return s.Columns[key].Distinct >= max(rows-newestRows, rows/2)
}

// valuesOfUnit guesses how many values a time has once it is cut down to a unit.
var valuesOfUnit = map[string]float64{"year": 5, "quarter": 20, "month": 50, "week": 200, "day": 1000}

// valuesOf estimates how many values a key has, and rather too many.
func (s *split) valuesOf(key id) float64 {
	column, e := s.Columns[key], s.computed[key]
	values := s.factRows()
	switch {
	case column.Type.Kind == vector.Bool:
		return 2
	case column.Distinct > 0:
		return column.Distinct
	case e == nil:
		return values
	case logical.IsCall(e, "date_trunc") && e.Args[0].Op == expr.OpConst && valuesOfUnit[e.Args[0].Value.Text(0)] > 0:
		values = valuesOfUnit[e.Args[0].Value.Text(0)]
	}
	combinations := 1.0
	for _, source := range logical.Reads(e).IDs() {
		combinations *= s.valuesOf(source)
	}
	return min(values, combinations)
}
