package operators

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/keys"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
)

// narrowing lets the rows of one input of a query's join decide what the scans
// below the other read: those look keys up in an index, or skip chunks.
//
// Memory: the keys, or only their lowest and highest once there are too many.
type narrowing struct {
	// values gives, from a row of the deciding input, the value for each of targets.
	values  []*expr.Compiled
	targets []suppliedLimit
}

// suppliedLimit is a limit on a scan whose values a narrowing gives.
type suppliedLimit struct {
	limit
	from *narrowing
	// known stays empty until then.
	known local[restriction]
	// nullsMatch is set if a NULL finds rows too, which no list of values can say.
	nullsMatch bool
}

// narrowed returns a query's join with a narrowing, if one can help.
func (c *compiler) narrowed(o *join) operator {
	lefts, rights := o.sides[left].node, o.sides[right].node
	if (o.kind() == plan.Inner || o.kind() == plan.Semi) && lefts.Rows >= rights.Rows {
		if n := c.newNarrowing(o, right, func(*scan) bool { return true }); n != nil {
			o.sides[right].op = &observed{o.sides[right].op, n}
			return o
		}
	}
	// The left rows must be held back for this. A write's target, which is read with its row ids, is always worth that.
	isWorthIt := func(target *scan) bool {
		return 2*lefts.Rows <= target.node.Rows || slices.Contains(target.node.Scan.Slots, plan.RowID)
	}
	if o.kind() != plan.Full {
		if n := c.newNarrowing(o, left, isWorthIt); n != nil {
			o.sides[left].op = &shared{input: &observed{o.sides[left].op, n}, memory: newLocal[*spool](c)}
			return leftFirst{o}
		}
	}
	return o
}

// newNarrowing returns the narrowing by side d of the wanted scans, or nil if there are none.
func (c *compiler) newNarrowing(o *join, d int, wanted func(*scan) bool) *narrowing {
	n := &narrowing{}
	add := func(operand *expr.Expr, name string, value *expr.Expr, nullsMatch bool) {
		c.traceToScans(o.sides[1-d].node, operand, func(target *scan, operand *expr.Expr) {
			if !wanted(target) {
				return
			}
			for _, l := range limitsOn(target.node, operand, name, value.Type) {
				supplied := suppliedLimit{l, n, newLocal[restriction](c), nullsMatch}
				target.supplied, n.targets = append(target.supplied, supplied), append(n.targets, supplied)
				n.values = append(n.values, c.expression(l.convert(value)))
			}
		})
	}
	column := func(side, col int) *expr.Expr { return expr.Column(col, o.sides[side].node.Columns[col].Type) }
	for i, key := range o.node.Join.Keys {
		add(column(1-d, o.sides[1-d].keys[i]), "=", column(d, o.sides[d].keys[i]), key.NullsMatch)
	}
	width := len(o.sides[left].node.Columns)
	over := func(side int, e *expr.Expr) *expr.Expr {
		cols := expr.Columns(e)
		if len(cols) == 0 || expr.IsVolatile(e) || slices.ContainsFunc(cols, func(col int) bool { return col < width != (side == left) }) {
			return nil
		}
		return expr.Remap(e, func(col int) int { return col - side*width })
	}
	for _, e := range expr.Conjuncts(o.node.Join.Residual) {
		if _, ok := comparisonOf(e); !ok {
			continue
		}
		for i, name := range []string{e.Name, mirrored[e.Name]} {
			if operand, value := over(1-d, e.Args[i]), over(d, e.Args[1-i]); operand != nil && value != nil {
				add(operand, name, value, false)
			}
		}
	}
	if len(n.targets) == 0 {
		return nil
	}
	return n
}

// traceToScans visits the scans below n whose rows matter only if operand, which reads
// one column of n, has certain values that are not NULL. It restates operand for each.
func (c *compiler) traceToScans(n *plan.Node, operand *expr.Expr, visit func(*scan, *expr.Expr)) {
	cols := expr.Columns(operand)
	if len(cols) != 1 {
		return
	}
	col := cols[0]
	descend := func(input *plan.Node, col int) {
		c.traceToScans(input, expr.Rewrite(operand, func(e *expr.Expr) *expr.Expr {
			if e.Op == expr.OpColumn {
				return expr.Column(col, input.Columns[col].Type)
			}
			return e
		}), visit)
	}
	switch {
	case n.Scan != nil:
		visit(c.program.scans[slices.IndexFunc(c.program.scans, func(o *scan) bool { return o.node == n })], operand)
	case n.Project != nil:
		c.traceToScans(n.Inputs[0], expr.Substitute(operand, n.Project.Exprs), visit)
	case n.Filter != nil, n.UnionAll != nil, n.Unnest != nil && col < len(n.Inputs[0].Columns),
		n.Window != nil && slices.Contains(n.Window.PartitionBy, col), n.TopN != nil && slices.Contains(n.TopN.PartitionBy, col):
		for _, input := range n.Inputs {
			descend(input, col)
		}
	case n.Aggregate != nil && col < len(n.Aggregate.Keys):
		descend(n.Inputs[0], n.Aggregate.Keys[col])
	case n.Join != nil && n.Join.Kind != plan.Full:
		source, width := n.Join.Output[col], len(n.Inputs[0].Columns)
		if source < width {
			descend(n.Inputs[0], source)
		} else if n.Join.Kind == plan.Inner {
			descend(n.Inputs[1], source-width)
		}
	}
}

// mostNarrowingKeys bounds the list of keys that a narrowing holds.
const mostNarrowingKeys = 64 * vector.BatchSize

// observe passes on the deciding rows, and restricts the targets once it has seen them all.
func (n *narrowing) observe(s *step, rows func(emitter) error, emit emitter) error {
	var seen *vector.Batch
	var memory state.Hold
	isList, usable := true, true
	// open marks the targets that a NULL has left without a restriction.
	open := make([]bool, len(n.targets))
	err := rows(func(b *vector.Batch) error {
		if !usable {
			return emit(b)
		}
		// A value that fails is left to the join, which raises the error only if a pair reaches it.
		cols, err := evalAll(s.Env, n.values, b)
		if usable = err == nil; !usable {
			return emit(b)
		}
		values := vector.NewBatch(cols...)
		for i, target := range n.targets {
			if nulls := values.Cols[i].Nulls; target.nullsMatch {
				open[i] = open[i] || slices.Contains(nulls, true)
			} else if nulls != nil {
				values = values.Keep(rowsWhere(values.Len, func(row int) bool { return !nulls[row] }))
			}
		}
		if seen == nil {
			seen = vector.EmptyBatch(values.Types())
		}
		seen.Append(values)
		size := int64(seen.MemorySize())
		// The list lasts until the run ends, and the scans make keys of it.
		if hasRoom := s.work.Resize(&memory, 2*size); !hasRoom || seen.Len > mostNarrowingKeys || size > s.workMem() {
			seen, isList = extremesOf(seen), false
			s.work.Resize(&memory, 0)
		}
		return emit(b)
	})
	if err != nil || !usable {
		return err
	}
	for i, target := range n.targets {
		if open[i] {
			*target.known.in(s) = nil
			continue
		}
		r := restrictedSlot{slotTest: target.in(s.Env), values: &vector.Vector{}, from: n}
		if seen != nil {
			r.values = seen.Cols[i]
		}
		if r.how == equalTo && !isList {
			r.how = between
		}
		*target.known.in(s) = restriction{r}
	}
	return nil
}

// extremesOf returns, in memory of their own, a value with the lowest and one with the highest key head of each column.
func extremesOf(b *vector.Batch) *vector.Batch {
	if b.Len == 0 {
		return b
	}
	cols := make([]*vector.Vector, len(b.Cols))
	for i, col := range b.Cols {
		heads := keys.Of(b.Len, col).Heads
		cols[i] = col.Take([]int32{int32(slices.Index(heads, slices.Min(heads))), int32(slices.Index(heads, slices.Max(heads)))})
	}
	return vector.ConcatBatches(vector.NewBatch(cols...))
}

// observed is the deciding input of a narrowing.
type observed struct {
	input     operator
	narrowing *narrowing
}

func (o *observed) changes(s *step, emit emitter) error {
	return o.narrowing.observe(s, func(emit emitter) error { return o.input.changes(s, emit) }, emit)
}

func (o *observed) explain(*explainer) []operator { return []operator{o.input} }

// leftFirst is a join whose left rows, which are spooled, narrow its right input.
type leftFirst struct{ *join }

func discard(*vector.Batch) error { return nil }

func (o leftFirst) changes(s *step, emit emitter) error {
	if err := o.sides[left].op.changes(s, discard); err != nil {
		return err
	}
	return o.join.changes(s, emit)
}
