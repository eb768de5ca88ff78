package bind

import (
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/planner/internal/logical"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// subquery is a query inside an expression. Columns stand for its value there
// until attach joins it to the rows that the expression is evaluated for.
type subquery struct {
	at   sqlparse.Node
	root *logical.Node
	// test is set for EXISTS and ANY, which ask whether a row of root passes it.
	test *expr.Expr
	// values says what each standing-in column is, over the columns of root's one
	// row, or of the marks for a test.
	values   map[logical.ID]*expr.Expr
	attached bool
}

func (b *Binder) innerQuery(at sqlparse.Node, query *sqlparse.Query, s *scope) relation {
	if s.allow&allowSubqueries == 0 {
		unsupported(at, "a subquery in %s", s.clause)
	}
	b.subqueryDepth++
	defer func() { b.subqueryDepth-- }()
	return b.query(query, s)
}

// standIn registers sub, and returns a column for each of its values.
func (b *Binder) standIn(sub *subquery, values ...*expr.Expr) []*expr.Expr {
	ids := logical.Each(values, func(value *expr.Expr) logical.ID { return b.NewFrom("", value.Type, value) })
	sub.values = logical.Definitions(ids, values)
	if b.subqueries == nil {
		b.subqueries = map[logical.ID]*subquery{}
	}
	for _, id := range ids {
		b.subqueries[id] = sub
	}
	return b.Refs(ids)
}

func (b *Binder) nameSubquery(e *sqlparse.Subquery, name string) {
	if b.subqueryNames == nil {
		b.subqueryNames = map[*sqlparse.Subquery]string{}
	}
	b.subqueryNames[e] = name
}

func (b *Binder) subqueryValue(e *sqlparse.Subquery, s *scope) *expr.Expr {
	rows := b.innerQuery(e, e.Query, s)
	if e.Kind == sqlparse.ExistsSubquery {
		b.nameSubquery(e, "exists")
		return b.standIn(&subquery{at: e, root: withoutLimit(rows.node), test: expr.Bool(true)}, expr.Bool(true))[0]
	}
	if len(rows.columns) != 1 {
		failf(e, sqlerr.SyntaxError, "subquery must return only one column")
	}
	if e.Kind == sqlparse.ArraySubquery {
		b.nameSubquery(e, "array")
		return b.arraySubquery(e, rows)
	}
	b.nameSubquery(e, rows.columns[0].name)
	return b.onlyRow(e, rows)[0]
}

// withoutLimit drops a LIMIT that cannot change whether there is a row.
func withoutLimit(n *logical.Node) *logical.Node {
	switch {
	case n.Op == logical.TopN && n.Offset == 0 && n.Limit != 0:
		return n.Input()
	case n.Op == logical.Sort && n.Exprs[0] == nil:
		if limit := n.Exprs[1]; limit == nil || limit.Op == expr.OpConst && limit.Value.Words[0] > 0 {
			return n.Input()
		}
	}
	return n
}

// rowSubquery binds a subquery that gives one row of any width.
func (b *Binder) rowSubquery(e *sqlparse.Subquery, s *scope) []*expr.Expr {
	return b.onlyRow(e, b.innerQuery(e, e.Query, s))
}

// onlyRow returns the values of the one row in rows. The error for a second row is
// raised by those values, and so only where they are used.
func (b *Binder) onlyRow(at sqlparse.Node, rows relation) []*expr.Expr {
	if rows.node.AtMostOneRow() {
		return b.standIn(&subquery{at: at, root: rows.node}, b.Refs(rows.ids())...)
	}
	count := b.New("count", vector.Int8.Type())
	root := &logical.Node{
		Op: logical.Aggregate, Inputs: []*logical.Node{rows.node},
		Defines: []logical.ID{count}, Aggregates: []plan.AggregateCall{{Func: plan.Count}},
	}
	values := logical.Each(rows.columns, func(c column) *expr.Expr {
		first := b.NewFrom(c.name, b.Columns[c.id].Type, b.Ref(c.id))
		root.Defines = append(root.Defines, first)
		root.Aggregates = append(root.Aggregates, plan.AggregateCall{Func: plan.First, Args: []int{c.id}})
		return b.Call("single_row", b.Ref(count), b.Ref(first))
	})
	return b.standIn(&subquery{at: at, root: root}, values...)
}

func (b *Binder) arraySubquery(at sqlparse.Node, rows relation) *expr.Expr {
	element, finish := b.listable(b.Ref(rows.columns[0].id))
	input, ids := b.Materialize(rows.node, element)
	list := b.NewFrom("array", element.Type.Array(), element)
	root := &logical.Node{
		Op: logical.Aggregate, Inputs: []*logical.Node{input}, Defines: []logical.ID{list},
		Aggregates: []plan.AggregateCall{{Func: plan.ArrayAgg, Args: ids, OrderBy: rows.order.keys}},
	}
	return b.standIn(&subquery{at: at, root: root}, b.checked(at)(expr.Coalesce(finish(b.Ref(list)), expr.Literal("{}"))))[0]
}

// quantified binds x op ANY (query), and x op ALL (query) as NOT (x not-op ANY (query)).
func (b *Binder) quantified(e *sqlparse.Quantified, s *scope) *expr.Expr {
	x := b.row(e.X, s)
	rows := b.innerQuery(e, e.Query, s)
	if len(rows.columns) > len(x) {
		failf(e, sqlerr.SyntaxError, "subquery has too many columns")
	}
	if len(rows.columns) < len(x) {
		failf(e, sqlerr.SyntaxError, "subquery has too few columns")
	}
	test := b.compareRows(e, e.Op, x, b.Refs(rows.ids()))
	if e.All {
		test = logical.Negate(test)
	}
	value := b.standIn(&subquery{at: e, root: rows.node, test: test}, expr.Bool(true))[0]
	if e.All {
		return expr.Not(value)
	}
	return value
}
