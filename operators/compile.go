package operators

import (
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
)

// program is a compiled plan.
type program struct {
	plan *plan.Node
	root operator
	// stateful lists what must advance in each step of a view, inputs first.
	stateful []stateful
	// stored has those and the ones within recursions.
	stored        []stored
	trees, locals int
	tables        []uint64
	indexes       map[uint64][]state.IndexSpec
	readsClock    bool
	scans         []*scan
	profile       *profile
}

func (p *program) newStep(c *Context) *step {
	return &step{Context: c, trees: make([]*state.Tree, p.trees), locals: make([]any, p.locals)}
}

// compiler turns a plan into operators. The order in which it hands out trees is
// part of the stored layout: see Layout.
type compiler struct {
	program   *program
	functions *expr.Registry
	// maintained is false if the program will only ever build.
	maintained bool
	// loops lists the recursions whose terms are being compiled, outermost first.
	loops []*loop
	// profile is nil unless the program is to be measured.
	profile *profile
	// In the look-up of a dimension join, arrivals is the operator for the node arriving.
	arriving *plan.Node
	arrivals arrivals
	err      error
}

func compileProgram(n *plan.Node, functions *expr.Registry, maintained bool) (*program, error) {
	return (&compiler{functions: functions, maintained: maintained}).compileRoot(n)
}

func (c *compiler) compileRoot(n *plan.Node) (*program, error) {
	c.program = &program{plan: n, profile: c.profile}
	c.program.root = c.compile(n)
	return c.program, c.err
}

func (c *compiler) compile(n *plan.Node) operator { return c.measure(c.operatorFor(n)) }

func (c *compiler) operatorFor(n *plan.Node) operator {
	switch {
	case n == c.arriving:
		return c.arrivals
	case n.Scan != nil:
		return c.newScan(n, nil)
	case n.Values != nil:
		return c.newValues(n)
	case n.Clock != nil:
		c.program.readsClock = true
		return clock{}
	case n.Filter != nil:
		return c.newFilter(n)
	case n.Project != nil:
		return c.newProject(n)
	case n.Unnest != nil:
		return c.newUnnest(n)
	case n.UnionAll != nil:
		return c.newUnion(n)
	case n.Replicate != nil:
		return &replicate{c.compile(n.Inputs[0])}
	case n.Join != nil && n.Join.Dimension && c.maintained:
		return c.newDimensionJoin(n)
	case n.Join != nil && !c.maintained && len(c.loops) == 0:
		return c.narrowed(c.newJoin(n))
	case n.Join != nil:
		return c.inLoop(c.newJoin(n))
	case n.Aggregate != nil:
		return c.newAggregate(n, c.aggregateInput(n))
	case n.Sort != nil && !c.maintained:
		return c.newSort(n)
	case n.TopN != nil:
		return c.newTopN(n)
	case n.Window != nil:
		return c.newWindow(n)
	case n.Recursive != nil:
		return c.newRecursive(n)
	case n.WorkTable != nil:
		return c.newWorkTable(n)
	}
	c.fail(sqlerr.Unsupported("this kind of plan node"))
	return &values{}
}

func (c *compiler) fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// expression compiles e, which may be nil.
func (c *compiler) expression(e *expr.Expr) *expr.Compiled {
	if e == nil {
		return nil
	}
	compiled, err := expr.Compile(e, c.functions)
	c.fail(err)
	return compiled
}

func (c *compiler) expressions(list []*expr.Expr) []*expr.Compiled {
	compiled := make([]*expr.Compiled, len(list))
	for i, e := range list {
		compiled[i] = c.expression(e)
	}
	return compiled
}

func (c *compiler) newTree(merge state.Merge, types []vector.Type) treeSlot {
	c.program.trees++
	return treeSlot{c.program.trees - 1, merge, types}
}

func (c *compiler) register(part stored) {
	if c.maintained {
		c.program.stateful, c.program.stored = append(c.program.stateful, part), append(c.program.stored, part)
	}
}

// oneRow is the input of expressions that read no column.
var oneRow = &vector.Batch{Len: 1}

func evalAll(env *expr.Env, list []*expr.Compiled, b *vector.Batch) ([]*vector.Vector, error) {
	cols := make([]*vector.Vector, len(list))
	for i, e := range list {
		var err error
		if cols[i], err = e.Eval(env, b); err != nil {
			return nil, err
		}
	}
	return cols, nil
}
