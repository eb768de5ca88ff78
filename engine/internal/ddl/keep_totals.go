package ddl

import (
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/refresh"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/operators"
	"github.com/deltaloom/deltaloom/state"
)

// All that a table knows of forgotten rows is in its totals: the first aggregates that those rows
// reached. Whatever lies below them treats each row by itself, and whatever lies above can be built
// from them again. So keep_totals pairs the totals of the two plans, and copies only their state.

// planCarries pairs the totals of a table's old and new plans, and marks the new ones.
// It returns nil if the table has counted nothing yet.
func (e *Editor) planCarries(old, entry *catalog.Entry) ([]operators.Carry, error) {
	if !e.hasCounted(old) {
		return nil, nil
	}
	carries, err := e.pairTotals(old, entry)
	return carries, sqlerr.Prefix(err, "cannot keep the totals of %s", old)
}

func (e *Editor) hasCounted(entry *catalog.Entry) bool {
	return entry != nil && entry.Dynamic.CanApplyTo(e.Root.Object(entry.ID).Derived)
}

func errCannotKeep(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidObjectDefinition, format, args...)
}

func (e *Editor) pairTotals(old, entry *catalog.Entry) (carries []operators.Carry, err error) {
	var forgetful []uint64
	for _, id := range old.Dynamic.Inputs {
		if input := e.Catalog.Entry(id); e.Forgets(input) || input.AppendOnly && old.Dynamic.KeepsTotals() {
			forgetful = append(forgetful, id)
		}
	}
	switch {
	case len(forgetful) == 0:
		return nil, sqlerr.WithHint(errCannotKeep("it reads no table with a retention"), "leave keep_totals out: a rebuild loses nothing")
	case !entry.Dynamic.Incremental:
		return nil, errCannotKeep("the new query is not refreshed incrementally")
	}
	// A subplan that is used twice must be two totals.
	entry.Dynamic.Plan = copyOf(entry.Dynamic.Plan)
	was, err := totalsOf(old, forgetful, "old")
	if err != nil {
		return nil, err
	}
	is, err := totalsOf(entry, forgetful, "new")
	if err != nil {
		return nil, err
	}
	if len(was) != len(is) || len(was) == 0 {
		return nil, errCannotKeep("the old query groups the rows %d times, and the new one %d times", len(was), len(is))
	}
	if was, err = inOrderOf(was, is); err != nil {
		return nil, err
	}
	for i := range was {
		if !slices.Equal(followed(was[i].node), followed(is[i].node)) {
			return nil, errCannotKeep("the new query counts the rows of other tables")
		}
		keys, calls, err := pairColumns(was[i], is[i])
		if err != nil {
			return nil, err
		}
		if err := refuseMixing(entry.Dynamic.Plan, is[i], calls); err != nil {
			return nil, err
		}
		carries = append(carries, operators.Carry{From: was[i].node, To: withKeysInOrder(is[i].node, keys), Calls: calls})
	}
	return carries, nil
}

func copyOf(n *plan.Node) *plan.Node {
	copied := *n
	copied.Inputs = nil
	for _, input := range n.Inputs {
		copied.Inputs = append(copied.Inputs, copyOf(input))
	}
	return &copied
}

// totalsOf lists a plan's totals. It fails if forgotten rows, or any others that those count, get anywhere else.
func totalsOf(entry *catalog.Entry, forgetful []uint64, which string) (totals []total, err error) {
	var counted, elsewhere []uint64
	var visit func(n *plan.Node)
	visit = func(n *plan.Node) {
		isForgetful := func(id uint64) bool { return slices.Contains(forgetful, id) }
		switch {
		case n.Aggregate != nil && isRowByRow(n.Inputs[0]) && slices.ContainsFunc(followed(n), isForgetful):
			totals, counted = append(totals, describeTotal(entry, n)), append(counted, followed(n)...)
		case n.Scan != nil:
			elsewhere = append(elsewhere, n.Scan.Table)
		default:
			for _, input := range followedInputs(n) {
				visit(input)
			}
		}
	}
	visit(entry.Dynamic.Plan)
	if slices.ContainsFunc(elsewhere, func(id uint64) bool { return slices.Contains(forgetful, id) || slices.Contains(counted, id) }) {
		return nil, sqlerr.WithHint(errCannotKeep("the %s query keeps rows, and not only their totals", which),
			"only filters, expressions, UNION ALL and dimension joins may come before the first GROUP BY or aggregate")
	}
	return totals, nil
}

// followedInputs leaves out the dimension of a dimension join.
func followedInputs(n *plan.Node) []*plan.Node {
	if n.Join != nil && n.Join.Dimension {
		return n.Inputs[:1]
	}
	return n.Inputs
}

// followed lists, in order of id, the tables whose changes reach a node.
func followed(n *plan.Node) (ids []uint64) {
	if n.Scan != nil {
		return []uint64{n.Scan.Table}
	}
	for _, input := range followedInputs(n) {
		ids = append(ids, followed(input)...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// isRowByRow reports whether a node only grows and keeps no state.
func isRowByRow(n *plan.Node) bool {
	stateless := n.Scan != nil || n.Values != nil || n.Filter != nil || n.Project != nil || n.Unnest != nil || n.UnionAll != nil ||
		n.Join != nil && n.Join.Dimension
	return n.AppendOnly && stateless && !slices.ContainsFunc(followedInputs(n), func(input *plan.Node) bool { return !isRowByRow(input) })
}

// withKeysInOrder changes n in place to keep totals, with its keys in the given order, and returns the aggregate.
// If that is not the order that they had, n becomes a projection which puts them back.
func withKeysInOrder(n *plan.Node, keys []int) *plan.Node {
	n.Aggregate = &plan.Aggregate{Keys: vector.Pick(n.Aggregate.Keys, keys), Calls: n.Aggregate.Calls, KeepsTotals: true}
	if slices.IsSorted(keys) {
		return n
	}
	order := slices.Clone(keys)
	for col := len(keys); col < len(n.Columns); col++ {
		order = append(order, col)
	}
	reordered := *n
	reordered.Columns, reordered.Unique = vector.Pick(n.Columns, order), [][]int{slices.Sorted(slices.Values(keys))}
	n.Inputs, n.Aggregate, n.Project = []*plan.Node{&reordered}, nil, &plan.Project{}
	for col, column := range n.Columns {
		n.Project.Exprs = append(n.Project.Exprs, expr.Column(slices.Index(order, col), column.Type))
	}
	return &reordered
}

// carryTotals builds a table that has just been given a new plan from the state of its old one.
func (e *Editor) carryTotals(old *catalog.Entry, from *state.Object, entry *catalog.Entry, carries []operators.Carry) error {
	run := e.newRun(refresh.ReasonDefined)
	if err := run.CatchUpInputs(entry); err != nil {
		return err
	}
	e.Snapshot = run.Snapshot
	program, err := entry.Dynamic.Program()
	if err != nil {
		return err
	}
	earlier, err := old.Dynamic.PhysicalPlan()
	if err != nil {
		return err
	}
	heir, err := program.View.Inheriting(earlier, from.Derived, carries)
	if err != nil {
		return sqlerr.Prefix(err, "cannot keep the totals of %s", old)
	}
	object, err := heir.Rebuild(e.NewContext(e.Context, e.Snapshot, e.Settings, program.Env(e.Env.Now)), e.Root.Object(entry.ID))
	if err != nil {
		return entry.ExplainDuplicate(err, program.Zone)
	}
	program.RecordMeaning(object.Derived, nil)
	object.Progress = from.Progress
	e.Root = e.Root.With(entry.ID, object)
	return nil
}
