package bind

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// PostgreSQL's limits.
const (
	maxGroupingSets = 4096
	maxCubeItems    = 12
	maxMaskArgs     = 31
)

// grouping is a bound GROUP BY.
type grouping struct {
	keys logical.ExprList
	// sets hold positions in keys. A plain GROUP BY has one set.
	sets []logical.Set
}

// groupBinder reads the items of GROUP BY into a grouping.
type groupBinder struct {
	*Binder
	*grouping
	targets []target
	scope   *scope
	// written are the targets' values as first bound, and owners the target that each key came from.
	written []*expr.Expr
	owners  map[int]int
}

func (b *Binder) groupBy(sel *sqlparse.Select, targets []target, s *scope) *grouping {
	groups := &grouping{sets: []logical.Set{nil}}
	g := groupBinder{Binder: b, grouping: groups, targets: targets, scope: s.in("GROUP BY", allowSets), owners: map[int]int{}}
	if slices.ContainsFunc(sel.GroupBy, func(item sqlparse.Expr) bool { _, ok := item.(*sqlparse.GroupingSet); return ok }) {
		g.written = targetValues(targets)
	}
	for _, item := range sel.GroupBy {
		var product []logical.Set
		for _, choice := range g.choices(item) {
			for _, set := range groups.sets {
				product = append(product, set.Union(choice))
			}
			checkSetCount(item, product)
		}
		groups.sets = product
	}
	if sel.GroupDistinct {
		var distinct []logical.Set
		for _, set := range groups.sets {
			if !slices.ContainsFunc(distinct, func(other logical.Set) bool { return set.Within(other) && other.Within(set) }) {
				distinct = append(distinct, set)
			}
		}
		groups.sets = distinct
	}
	return groups
}

func checkSetCount(at sqlparse.Node, sets []logical.Set) {
	if len(sets) > maxGroupingSets {
		failf(at, sqlerr.StatementTooComplex, "too many grouping sets present (maximum %d)", maxGroupingSets)
	}
}

// choices returns the grouping sets that one item stands for.
func (g groupBinder) choices(e sqlparse.Expr) []logical.Set {
	syntax, ok := e.(*sqlparse.GroupingSet)
	if !ok {
		return []logical.Set{g.set(e)}
	}
	if syntax.Kind == sqlparse.Cube && len(syntax.Items) > maxCubeItems {
		failf(e, sqlerr.TooManyColumns, "CUBE is limited to %d elements", maxCubeItems)
	}
	var sets []logical.Set
	if syntax.Kind != sqlparse.GroupingSets {
		sets = []logical.Set{nil}
	}
	for _, item := range syntax.Items {
		switch syntax.Kind {
		case sqlparse.GroupingSets:
			sets = append(sets, g.choices(item)...)
		case sqlparse.Rollup:
			sets = append(sets, sets[len(sets)-1].Union(g.set(item)))
		case sqlparse.Cube:
			sets = append(sets, logical.Each(sets, g.set(item).Union)...)
		}
		checkSetCount(e, sets)
	}
	return sets
}

// set binds a key or a parenthesised list of keys.
func (g groupBinder) set(e sqlparse.Expr) logical.Set {
	if row, ok := e.(*sqlparse.Row); ok && !row.Explicit {
		var set logical.Set
		for _, item := range row.Items {
			set = set.Union(g.set(item))
		}
		return set
	}
	key, entry := g.key(e)
	if entry < 0 {
		entry = slices.IndexFunc(g.written, func(value *expr.Expr) bool { return expr.Equal(value, key) })
	}
	if entry >= 0 && g.written != nil {
		key = g.ownKey(entry)
	}
	position, _ := g.keys.Add(g.comparable(e, key))
	g.owners[position] = entry
	return logical.SetOf(position)
}

// ownKey returns a target's value in a form that no other target's key has. Equal
// entries of the select list are separate keys, of which a set may have only one.
func (g groupBinder) ownKey(entry int) *expr.Expr {
	t := &g.targets[entry]
	for at := g.keys.Find(t.value); at >= 0 && g.owners[at] != entry; at = g.keys.Find(t.value) {
		t.value = logical.Must(expr.Coalesce(t.value))
	}
	return t.value
}

// key binds one key, for which the input's names come before the select list's.
// Where PostgreSQL finds an input's name ambiguous, the select list may settle it.
// It also returns the position of the target that e names or numbers, or -1.
func (g groupBinder) key(e sqlparse.Expr) (*expr.Expr, int) {
	if ref, ok := e.(*sqlparse.ColumnRef); ok && ref.Table == "" {
		owners := 0
		for _, it := range g.scope.items {
			if !it.qualifiedOnly {
				owners += len(it.named(ref.Name))
			}
		}
		if owners == 1 {
			return g.expr(e, g.scope), -1
		}
	}
	i := findTarget(e, g.targets, "GROUP BY")
	if i < 0 {
		return g.typed(e, g.scope), -1
	}
	target, blk := g.targets[i], g.scope.block
	reads := logical.Reads(target.value)
	if slices.ContainsFunc(blk.aggregates, func(call aggregateCall) bool { return reads.Has(call.id) }) ||
		slices.ContainsFunc(maskIDs(blk.masks), reads.Has) {
		failf(target.at, sqlerr.GroupingError, "aggregate functions are not allowed in GROUP BY")
	}
	if slices.ContainsFunc(blk.windows, func(w *window) bool { return reads.Has(w.id) }) {
		failf(target.at, sqlerr.WindowingError, "window functions are not allowed in GROUP BY")
	}
	return target.value, i
}

// maskCall is a call of grouping().
type maskCall struct {
	syntax *sqlparse.Call
	args   []*expr.Expr
	id     logical.ID
}

func maskIDs(masks []maskCall) []logical.ID {
	return logical.Each(masks, func(mask maskCall) logical.ID { return mask.id })
}

func (b *Binder) groupingMask(call *sqlparse.Call, s *scope) *expr.Expr {
	checkPlainCall(call)
	if s.allow&allowAggregates == 0 {
		failf(call, sqlerr.GroupingError, "grouping operations are not allowed in %s", s.clause)
	}
	if len(call.Args) == 0 || len(call.Args) > maxMaskArgs {
		failf(call, sqlerr.SyntaxError, "GROUPING takes from 1 to %d arguments", maxMaskArgs)
	}
	args := b.exprs(call.Args, s)
	for _, mask := range s.block.masks {
		if slices.EqualFunc(mask.args, args, expr.Equal) {
			return b.Ref(mask.id)
		}
	}
	mask := maskCall{syntax: call, args: args, id: b.New("grouping", vector.Int4.Type())}
	s.block.masks = append(s.block.masks, mask)
	return b.Ref(mask.id)
}

// maskValues returns what each grouping() call gives for the rows of one set.
func (g *grouping) maskValues(masks []maskCall, set logical.Set) []*expr.Expr {
	return logical.Each(masks, func(mask maskCall) *expr.Expr {
		var bits int64
		for i, arg := range mask.args {
			position := g.keys.Find(arg)
			if position < 0 {
				failf(mask.syntax.Args[i], sqlerr.GroupingError, "arguments to GROUPING must be grouping expressions of the associated query level")
			}
			if bits *= 2; !set.Has(position) {
				bits++
			}
		}
		return expr.Int(bits, vector.Int4)
	})
}

// groupBySets returns the union of one copy of aggregate for each grouping set.
// Each key is read from sources, and delivered in keys or replaced by NULL.
func (b *Binder) groupBySets(aggregate *logical.Node, groups *grouping, sources, keys []logical.ID, masks []maskCall) *logical.Node {
	union := &logical.Node{Op: logical.UnionAll, Defines: slices.Concat(keys, aggregate.Defines, maskIDs(masks))}
	aggregate.PinTies(nil)
	var finest []logical.ID
	if slices.ContainsFunc(groups.sets, func(set logical.Set) bool { return len(set.IDs()) == len(sources) }) {
		finest = logical.WithoutRepeats(sources)
	}
	for _, set := range groups.sets {
		one := aggregate.Copy()
		one.FinestKeys = finest
		one.Keys = logical.WithoutRepeats(vector.Pick(sources, set.IDs()))
		one, renaming := b.Clone(one, nil, "the input of several grouping sets")
		values := make([]*expr.Expr, len(keys))
		for i, source := range sources {
			values[i] = expr.Null(b.Columns[source].Type)
			if set.Has(i) {
				values[i] = b.Ref(renaming.ID(source))
			}
		}
		node, ids := b.Materialize(one, slices.Concat(values, b.Refs(one.Defines), groups.maskValues(masks, set))...)
		union.Inputs, union.Sources = append(union.Inputs, node), append(union.Sources, ids)
	}
	return union
}
