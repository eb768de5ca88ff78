package bind

import (
	"cmp"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
	"github.com/deltaloom/deltaloom/planner/internal/schema"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// withClause holds the CTEs that are visible so far of one WITH.
type withClause struct {
	parent    *withClause
	outer     *scope
	recursive bool
	rules     sqlparse.Rules
	ctes      []*cte
}

type cte struct {
	syntax *sqlparse.CTE
	clause *withClause
	// rows is set once the CTE is bound, and taken once a reference has it.
	rows  *relation
	taken bool

	// While the CTE is being bound, refusal completes the error for a reference
	// to it, unless previous, the round before in a recursion, is there to read.
	refusal       string
	previous      *relation
	subqueryDepth int
}

func (w *withClause) find(name sqlparse.ObjectName) *cte {
	for ; w != nil && name.Schema == ""; w = w.parent {
		if i := slices.IndexFunc(w.ctes, func(c *cte) bool { return c.syntax.Name == name.Name }); i >= 0 {
			return w.ctes[i]
		}
	}
	return nil
}

func (w *withClause) names() []string {
	if w == nil {
		return nil
	}
	return append(w.parent.names(), logical.Each(w.ctes, func(c *cte) string { return c.syntax.Name })...)
}

// with binds a WITH clause, whose names stay visible until the result is called.
func (b *Binder) with(with *sqlparse.With, outer *scope) (leave func()) {
	if with == nil {
		return func() {}
	}
	clause := &withClause{parent: b.ctes, outer: outer, recursive: with.Recursive, rules: cmp.Or(with.Rules, b.ctes.rulesInForce())}
	var all []*cte
	for i := range with.CTEs {
		syntax := &with.CTEs[i]
		if slices.ContainsFunc(all, func(c *cte) bool { return c.syntax.Name == syntax.Name }) {
			failf(syntax, sqlerr.DuplicateAlias, "WITH query name %q specified more than once", syntax.Name)
		}
		all = append(all, &cte{syntax: syntax, clause: clause})
	}
	for i, c := range all {
		clause.ctes = all[:i]
		if with.Recursive {
			clause.ctes = all
		}
		if c.rows == nil {
			b.bindCTE(c)
		}
	}
	clause.ctes, b.ctes = all, clause
	return func() { b.ctes = clause.parent }
}

func (b *Binder) bindCTE(c *cte) {
	visible := b.ctes
	b.ctes = c.clause
	query := c.syntax.Query
	var rows relation
	if union, ok := query.Body.(*sqlparse.SetOp); ok && union.Op == sqlparse.Union && c.clause.recursive {
		rows = b.recursiveUnion(c, union)
	} else {
		c.refusal = "is outside the form non-recursive-term UNION [ALL] recursive-term"
		rows = b.query(query, c.clause.outer)
	}
	rows.columns = c.named(rows.columns)
	b.ctes, c.rows, c.refusal = visible, &rows, ""
}

func (c *cte) named(columns []column) []column {
	return renamed(c.syntax, "WITH query", c.syntax.Name, columns, c.syntax.Columns)
}

func (b *Binder) readCTE(at sqlparse.Node, c *cte) relation {
	if c.refusal != "" {
		if c.previous != nil && c.subqueryDepth != b.subqueryDepth {
			c.previous, c.refusal = nil, "must not appear within a subquery"
		}
		if c.previous == nil {
			failf(at, sqlerr.InvalidRecursion, "recursive reference to query %q %s", c.syntax.Name, c.refusal)
		}
		previous := *c.previous
		c.previous = nil
		return previous
	}
	if c.rows == nil {
		b.bindCTE(c)
	}
	if !c.taken {
		c.taken = true
		return *c.rows
	}
	if name := c.rows.node.Volatile(); name != "" {
		unsupported(at, "a second reference to the CTE %q, which calls the volatile function %s(),", c.syntax.Name, name)
	}
	node, renaming := b.Clone(c.rows.node, c.rows.order.columns().With(c.rows.ids()...), "a CTE that is used twice")
	columns := logical.Each(c.rows.columns, func(col column) column { return column{name: col.name, id: renaming.ID(col.id)} })
	return relation{node: node, columns: columns, order: rowOrder{logical.RenameOrder(c.rows.order.keys, renaming.ID), c.rows.order.asked}}
}

// recursiveUnion binds a UNION under WITH RECURSIVE, which need not refer to itself.
func (b *Binder) recursiveUnion(c *cte, union *sqlparse.SetOp) relation {
	query, outer := c.syntax.Query, c.clause.outer
	c.refusal = "must not appear within its non-recursive term"
	defer b.with(query.With, outer)()
	seed := b.body(union.Left, outer)

	work := &logical.Node{Op: logical.WorkTable, Loop: b.NewLoop(), Defines: b.Fresh(seed.ids())}
	c.previous = &relation{node: work, columns: c.named(withIDs(seed.columns, work.Defines))}
	c.refusal, c.subqueryDepth = "must not appear more than once", b.subqueryDepth
	step := b.body(union.Right, outer)
	if c.previous != nil {
		c.previous = nil
		return b.limit(b.orderResult(b.setOperation(union, seed, step), query, outer), query, outer)
	}
	if len(query.OrderBy) > 0 || query.Limit != nil || query.Offset != nil {
		unsupported(query, "ORDER BY, LIMIT or OFFSET in a recursive query")
	}
	b.checkStep(union.Right, c.syntax.Name, step.node, work.Loop)

	seed.columns = withIDs(seed.columns, seed.ids())
	types := logical.Each(seed.ids(), func(id logical.ID) vector.Type { return b.Columns[id].Type })
	for i, common := range b.commonTypes(union, seed, step) {
		// In MySQL the first term alone gives the types.
		if common != types[i] && !b.isMySQL() {
			err := sqlerr.New(sqlerr.DatatypeMismatch, "recursive query %q column %d has type %s in non-recursive term but type %s overall",
				c.syntax.Name, i+1, types[i], common)
			fail(union.Left, sqlerr.WithHint(err, "cast the output of the non-recursive term"))
		}
	}
	stepNode, stepIDs := b.convert(step, types, func(e *expr.Expr, t vector.Type) *expr.Expr {
		return b.assign(union.Right, e, schema.Column{Type: t})
	})
	node := &logical.Node{
		Op: logical.Recursive, Inputs: []*logical.Node{seed.node, stepNode}, Sources: [][]logical.ID{seed.ids(), stepIDs},
		Defines: b.Fresh(seed.ids()), Loop: work.Loop, Distinct: !union.All,
	}
	return b.withRoundOrder(relation{node: node, columns: withIDs(seed.columns, node.Defines)}, work)
}

// withIDs returns columns with the same names that are other columns.
func withIDs(columns []column, ids []logical.ID) []column {
	out := make([]column, len(ids))
	for i, id := range ids {
		out[i] = column{name: columns[i].name, id: id}
	}
	return out
}

// checkStep refuses what may not stand between a recursive term and its reference
// to the previous round. It reports whether n has that reference.
func (b *Binder) checkStep(at sqlparse.Node, name string, n *logical.Node, loop int) bool {
	side := slices.IndexFunc(n.Inputs, func(input *logical.Node) bool { return b.checkStep(at, name, input, loop) })
	if side < 0 {
		return n.Op == logical.WorkTable && n.Loop == loop
	}
	switch {
	case n.Op == logical.Aggregate && len(n.Aggregates) > 0:
		failf(at, sqlerr.InvalidRecursion, "aggregate functions are not allowed in a recursive query's recursive term")
	case n.Kind == plan.Full, n.Kind == plan.Left && side == 1:
		failf(at, sqlerr.InvalidRecursion, "recursive reference to query %q must not appear within an outer join", name)
	case n.Kind == plan.Anti && side == 1:
		failf(at, sqlerr.InvalidRecursion, "recursive reference to query %q must not appear within EXCEPT", name)
	case b.Maintained && (n.Op == logical.Aggregate || n.Op == logical.TopN || n.Op == logical.Window):
		failf(at, sqlerr.FeatureNotSupported,
			"DISTINCT, GROUP BY, LIMIT or a window function over the recursive reference to %q cannot be maintained incrementally", name)
	}
	return true
}
