package operators

import (
	"fmt"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
)

// explainer collects the lines of an EXPLAIN.
type explainer struct {
	context *Context
	// maintained is true for a view, and derived is then its state if it has been built.
	maintained bool
	derived    *state.Derived
	// actual is what a measured run adds to the next operator's line.
	actual string
	depth  int
	lines  []string
}

// Explain describes how the query runs.
func (q *Query) Explain(c *Context) []string {
	x := &explainer{context: c}
	x.visit(q.program.root)
	return x.lines
}

// Explain describes how the view is maintained, with the size of o's state.
func (v *View) Explain(c *Context, o *state.Object) []string {
	x := &explainer{context: c, maintained: true}
	if v.owns(o.Derived) {
		x.derived = o.Derived
	}
	if o.Table == nil && v.grouped != nil {
		x.line("Result: read from the aggregate's state")
	} else {
		x.line("Result: stored (%d bytes)", resultTable(c, v.program.plan, o).Size())
	}
	x.depth++
	x.visit(v.program.root)
	return x.lines
}

func (x *explainer) visit(op operator) {
	written := len(x.lines)
	inputs := op.explain(x)
	depth := x.depth
	if len(x.lines) > written {
		x.depth++
	}
	for _, input := range inputs {
		x.visit(input)
	}
	x.depth = depth
}

// line starts the description of an operator.
func (x *explainer) line(format string, args ...any) {
	prefix := ""
	if x.depth > 0 {
		prefix = strings.Repeat("    ", x.depth-1) + "->  "
	}
	x.lines = append(x.lines, prefix+fmt.Sprintf(format, args...)+x.actual)
	x.actual = ""
}

// note adds a detail to the operator just started.
func (x *explainer) note(format string, args ...any) {
	x.lines = append(x.lines, strings.Repeat("    ", x.depth)+"  "+fmt.Sprintf(format, args...))
}

// tree notes a piece of a view's state.
func (x *explainer) tree(label string, slot treeSlot) {
	if x.derived != nil && x.derived.Trees[slot.index] != nil {
		x.note("State: %s (%d bytes)", label, x.derived.Trees[slot.index].Size())
	} else if x.maintained {
		x.note("State: %s", label)
	}
}

// appendOnlyInputs notes, for an operator of a view, which of its inputs never retract a row.
func (x *explainer) appendOnlyInputs(n *plan.Node) {
	kinds := make([]string, len(n.Inputs))
	for i, input := range n.Inputs {
		if kinds[i] = "has retractions"; input.AppendOnly {
			kinds[i] = "append-only"
		}
	}
	switch {
	case !x.maintained:
	case len(kinds) == 1:
		x.note("Input: %s", kinds[0])
	default:
		x.note("Inputs: left %s, right %s", kinds[plan.LeftSide], kinds[plan.RightSide])
	}
}

func (o *scan) explain(x *explainer) []operator {
	names := o.node.ColumnLabels()
	x.line("Scan %s (%s)", o.node.Scan.Name, strings.Join(names, ", "))
	if o.node.Scan.Groups {
		x.note("Query rewrite: reads the groups of dynamic table %s", o.node.Scan.Name)
	}
	if x.maintained && o.node.AppendOnly {
		x.note("Append-only")
	}
	var r restriction
	for i, c := range o.conditions {
		if i == 0 || c.Source != o.conditions[i-1].Source {
			x.note("Pushed down: %s", expr.Format(c.Source, names))
		}
		r = append(r, restrictedSlot{SlotTest: c.SlotTest, values: vector.New(vector.Int8.Type(), len(c.values))})
	}
	if o.extremes != nil {
		x.note("Only the extremes, from chunk ranges")
	}
	var slots []int
	for _, supplied := range o.supplied {
		r = append(r, restrictedSlot{supplied.SlotTest, vector.New(vector.Int8.Type(), 1), supplied.from})
		if !slices.Contains(slots, supplied.Slot) {
			slots = append(slots, supplied.Slot)
		}
	}
	if len(slots) > 0 {
		x.note("Narrowed by the join: %s", o.node.ListSlots(slots))
	}
	if keySlots := o.lookupKey(x, r); len(keySlots) > 0 {
		x.note("Look-up by key: %s", o.node.ListSlots(keySlots))
	}
	if p := o.profile; p != nil && p.table != nil {
		read, skipped := o.chunks()
		x.note("Chunks of %s: read=%d skipped=%d", o.node.Scan.Name, read, skipped)
	}
	if p := o.profile; p != nil && p.lookedUp > 0 {
		x.note("Rows looked up: %d", p.lookedUp)
	}
	return nil
}

// lookupKey returns the slots by which a query found its rows, or would with few keys.
func (o *scan) lookupKey(x *explainer, r restriction) []int {
	source, err := o.source(x.context)
	switch {
	case err != nil || x.maintained:
	case source.Table != nil && o.profile != nil:
		return o.profile.keySlots
	case source.Table != nil:
		keySlots, _ := r.bestKey(source.Table)
		return keySlots
	case source.Grouped != nil:
		if slots := source.Grouped.keySlots; len(r.keyPrefix(slots).cols) == len(slots) {
			return slots
		}
	}
	return nil
}

func (o *values) explain(x *explainer) []operator {
	x.line("Values (%d rows)", len(o.node.Values.Rows))
	return nil
}

func (clock) explain(x *explainer) []operator {
	x.line("Clock")
	return nil
}

func (o *filter) explain(x *explainer) []operator {
	x.line("Filter %s", expr.Format(o.node.Filter.Predicate, o.node.ColumnLabels()))
	return []operator{o.input}
}

func (o *project) explain(x *explainer) []operator {
	names := o.node.Inputs[0].ColumnLabels()
	var list []string
	for _, e := range o.node.Project.Exprs {
		list = append(list, expr.Format(e, names))
	}
	x.line("Project %s", strings.Join(list, ", "))
	return []operator{o.input}
}

func (o *union) explain(x *explainer) []operator {
	x.line("Union all")
	return o.inputs
}

func (o *replicate) explain(x *explainer) []operator {
	x.line("Replicate")
	return []operator{o.input}
}

func (o *unnest) explain(x *explainer) []operator {
	x.line("Expand %s", o.node.Unnest.Function)
	return []operator{o.input}
}

func (o *shared) explain(*explainer) []operator { return []operator{o.input} }

func (o *sorter) explain(x *explainer) []operator {
	spec := o.node.Sort
	if len(spec.Keys) > 0 {
		x.line("Sort by %s", o.node.ListSortKeys(spec.Keys))
	} else {
		x.line("Limit")
	}
	if spec.Offset != nil {
		x.note("Offset: %s", expr.Format(spec.Offset, nil))
	}
	if spec.Limit != nil {
		x.note("Limit: %s", expr.Format(spec.Limit, nil))
	}
	return []operator{o.input}
}

func (o *aggregate) explain(x *explainer) []operator {
	input, spec := o.node.Inputs[0], o.node.Aggregate
	var calls []string
	for _, c := range spec.Calls {
		args := input.ListColumns(c.Args)
		if c.Distinct {
			args = "DISTINCT " + args
		} else if len(c.Args) == 0 {
			args = "*"
		}
		call := fmt.Sprintf("%s(%s)", c.Func, args)
		if c.Filter != nil {
			call += " FILTER " + input.ListColumns([]int{*c.Filter})
		}
		calls = append(calls, call)
	}
	if x.line("%s", strings.TrimSpace("Aggregate "+strings.Join(calls, ", "))); len(spec.Keys) > 0 {
		x.note("Group key: %s", input.ListColumns(spec.Keys))
	}
	x.appendOnlyInputs(o.node)
	x.tree("one entry a group", o.groups)
	for _, set := range o.members {
		x.tree("ordered values of "+o.feeds[set.feed].node.ListColumns(set.cols), set.tree)
	}
	for _, f := range o.feeds[1:] {
		x.tree("distinct "+strings.Join(f.node.ColumnLabels(), ", "), f.op.(*aggregate).groups)
	}
	return []operator{o.feeds[0].op}
}

func explainCondition(x *explainer, n *plan.Node) {
	lefts, rights := n.Inputs[left].ColumnLabels(), n.Inputs[right].ColumnLabels()
	var conditions []string
	for _, key := range n.Join.Keys {
		equals := " = "
		if key.NullsMatch {
			equals = " IS NOT DISTINCT FROM "
		}
		conditions = append(conditions, lefts[key.Left]+equals+rights[key.Right])
	}
	if n.Join.Residual != nil {
		conditions = append(conditions, expr.Format(n.Join.Residual, append(lefts, rights...)))
	}
	if len(conditions) > 0 {
		x.note("On: %s", strings.Join(conditions, " AND "))
	}
}

func (o *join) explain(x *explainer) []operator {
	x.line("Join (%s)", o.kind())
	explainCondition(x, o.node)
	x.appendOnlyInputs(o.node)
	for d, label := range []string{"left", "right"} {
		side := o.sides[d]
		switch {
		case side.stored != nil && len(side.stored.cols) == 0:
			x.tree("all "+label+" rows", side.stored.tree)
		case side.stored != nil:
			x.tree(fmt.Sprintf("%s rows by (%s)", label, side.node.ListColumns(side.stored.cols)), side.stored.tree)
		case side.path != nil:
			x.note("Finds %s rows through: %s", label, side.path.describe(x))
		}
		if side.counts != nil {
			x.tree(fmt.Sprintf("count of %s rows by (%s)", label, side.node.ListColumns(side.keys)), side.counts.tree)
		}
	}
	return []operator{o.sides[left].op, o.sides[right].op}
}
