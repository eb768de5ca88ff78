package operators

import (
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
)

// program is the operators of a plan. It is immutable.
type program struct {
	plan *physical.Plan
	root operator
	// byNode has the operator of each node, without what shares or measures it.
	byNode []operator
	// stateful lists what must advance in each step of a view, inputs first. A recursion advances those of its term.
	stateful []stateful
	// byState has what keeps each State of a view's plan.
	byState []stateful
	locals  int
}

// newStep returns a step from nothing.
func (p *program) newStep(c *Context) *step {
	return &step{Context: c, trees: make([]*state.Tree, p.plan.Trees), locals: make([]any, p.locals)}
}

// operatorOf returns the operator of a node that has been compiled.
func (p *program) operatorOf(n *physical.Node) operator { return p.byNode[n.ID] }

// constructor makes the operator of a node. It compiles the node's inputs, and registers any state.
type constructor func(*compiler, *physical.Node) operator

// compiler turns a physical plan into a program. It decides nothing, and keeps the first error for the end.
type compiler struct {
	*program
	functions *expr.Registry
	construct constructor
	// profile is nil unless the program is to be measured.
	profile *profile
	// loops has the recursions whose terms are being compiled, outermost first.
	loops []local[loopMemory]
	err   error
}

// newCompiler prepares to compile a plan.
func newCompiler(p *physical.Plan, functions *expr.Registry, measures *profile, construct constructor) *compiler {
	compiled := &program{plan: p, byNode: make([]operator, p.Nodes)}
	if p.Mode == physical.View {
		compiled.byState = make([]stateful, len(p.State))
	}
	return &compiler{program: compiled, functions: functions, construct: construct, profile: measures}
}

// finish compiles the whole plan.
func (c *compiler) finish() (*program, error) {
	c.root = c.compile(c.plan.Root)
	return c.program, c.err
}

// nested compiles a query that an operator runs within its own step. more may add to it.
func (c *compiler) nested(query *physical.Plan, more func(*compiler)) *program {
	inner := newCompiler(query, c.functions, c.profile, c.construct)
	inner.root = inner.compile(query.Root)
	more(inner)
	c.fail(inner.err)
	return inner.program
}

// compile returns the operator from which n's parent reads.
func (c *compiler) compile(n *physical.Node) operator {
	c.byNode[n.ID] = c.construct(c, n)
	op := c.measure(c.byNode[n.ID])
	if n.Sharing == physical.Unshared {
		return op
	}
	return share(c, op, n.Sharing)
}

// compileTerm is compile for the term of a recursion. It returns the term's stateful parts, which the program does not advance.
func (c *compiler) compileTerm(n *physical.Node, memory local[loopMemory]) (operator, []stateful) {
	outside := c.stateful
	c.stateful, c.loops = nil, append(c.loops, memory)
	term := c.compile(n)
	inside := c.stateful
	c.stateful, c.loops = outside, c.loops[:len(c.loops)-1]
	return term, inside
}

// compilePath returns the path through operators that have been compiled.
func (c *compiler) compilePath(spec *physical.AccessPath) path {
	inputs := make([]path, len(spec.Inputs))
	for i, input := range spec.Inputs {
		inputs[i] = c.compilePath(input)
	}
	return c.operatorOf(spec.Node).(searchable).search(spec, inputs)
}

// register says what keeps some state. A query's operators fill their scratch trees when they are read.
func (c *compiler) register(spec *physical.State, keeper stateful) {
	if c.plan.Mode == physical.View {
		c.stateful, c.byState[spec.Position] = append(c.stateful, keeper), keeper
	}
}

// isMeasured reports whether operators should count what they do.
func (c *compiler) isMeasured() bool { return c.profile != nil }

// fail notes an error, which may be nil.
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

// oneRow is the input of expressions that read no column.
var oneRow = &vector.Batch{Len: 1}

// evalAll returns a column for each expression.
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

// empty is an operator without rows.
type empty struct{}

func (empty) changes(*step, emitter) error { return nil }

func (empty) explain(*explainer) []operator { return nil }
