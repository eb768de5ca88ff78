package statement

import (
	"cmp"
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/refresh"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/operators"
	"github.com/deltaloom/deltaloom/planner"
)

// rewritten is a query's other plan, which reads dynamic tables in place of some aggregates.
type rewritten struct {
	*compiled
	summaries []*catalog.Entry
}

// rewrite gives a compiled query its rewritten plan, if it has one.
func (x *execution) rewrite(c *compiled, p *planner.Planner, root *plan.Node) error {
	if len(x.tx.Catalog.DynamicTables()) == 0 || !root.HasAggregate() {
		return nil
	}
	answer, err := p.UseSummaries(root, x.summariesOver(catalog.Scanned(root)))
	if err != nil || answer == root {
		return err
	}
	r := &rewritten{compiled: new(*c)}
	for _, id := range catalog.Scanned(answer) {
		if origin, table := catalog.OriginOf(id); origin == catalog.GroupRows {
			r.summaries = append(r.summaries, x.tx.Catalog.Entry(table))
		}
	}
	r.fresh, c.rewritten = slices.Concat(c.fresh, r.summaries), r
	r.query, err = catalog.CompileQuery(answer, x.db.Functions)
	return err
}

// summariesOver lists, smallest first, the aggregates of dynamic tables that read some of tables and always equal their query.
func (x *execution) summariesOver(tables []uint64) (summaries []planner.Summary) {
	for _, entry := range x.tx.Catalog.DynamicTables() {
		d := entry.Dynamic
		if !d.IsAlwaysFresh() || !d.Incremental || d.ReadsClock || len(d.Outdated()) != 0 || d.KeepsTotals() ||
			d.Zone != x.Settings.ZoneName && catalog.DependsOnZone(d.Plan) ||
			!slices.ContainsFunc(d.Inputs, func(id uint64) bool { return slices.Contains(tables, id) }) || slices.ContainsFunc(d.Inputs, x.mayDiffer) {
			continue
		}
		program, err := d.Program()
		if err != nil {
			continue // the query does not need it
		}
		if aggregate, groups := program.View.Summary(x.tx.Root.Object(entry.ID)); aggregate != nil {
			summaries = append(summaries, planner.Summary{Aggregate: aggregate, Table: catalog.GroupRows.ID(entry.ID), Name: entry.Name, Groups: float64(groups)})
		}
	}
	slices.SortStableFunc(summaries, func(a, b planner.Summary) int { return cmp.Compare(a.Groups, b.Groups) })
	return summaries
}

// mayDiffer reports whether a query may find other rows in a relation than a dynamic table has seen there.
func (x *execution) mayDiffer(id uint64) bool {
	entry := x.tx.Catalog.Entry(id)
	if entry.Dynamic != nil {
		return !entry.Dynamic.IsAlwaysFresh()
	}
	return x.tx.Root.Object(id).Table.Forgotten() > 0
}

// choose returns the plan to run. A dynamic table that cannot catch up is no reason for a query that does not name it to fail.
func (x *execution) choose(c *compiled) *compiled {
	r := c.rewritten
	if r == nil || !x.Settings.QueryRewrite || x.tx.CatchUp(x.ctx, r.fresh) != nil {
		return c
	}
	for _, entry := range r.summaries {
		program, err := entry.Dynamic.Program()
		if err != nil || refresh.IsBehind(x.tx.Snapshot, entry, x.tx.Now) || slices.ContainsFunc(entry.Dynamic.Inputs, x.mayDiffer) {
			return c
		}
		if aggregate, _ := program.View.Summary(x.tx.Root.Object(entry.ID)); aggregate == nil {
			return c
		}
	}
	return r.compiled
}

func (r *reading) groups(id uint64) (operators.Source, error) {
	program, err := r.current.Catalog.Entry(id).Dynamic.Program()
	if err != nil {
		return operators.Source{}, err
	}
	return program.View.Groups(r.current.Root.Object(id)), nil
}
