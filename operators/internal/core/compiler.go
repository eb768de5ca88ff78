package core

import (
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/state"
)

// Program is the operators of a plan. It is immutable.
type Program struct {
	Plan *physical.Plan
	Root Operator
	// ByNode has the operator of each node, without what shares or measures it.
	ByNode []Operator
	// Stateful lists what must advance in each step of a view, inputs first. A recursion advances those of its term.
	Stateful []Stateful
	// ByState has what keeps each State of a view's plan.
	ByState []Stateful
	// reusers has the one that advances a part, if there is one.
	reusers map[Stateful]*reuser
	locals  int
}

// NewStep returns a step from nothing.
func (p *Program) NewStep(c *Context) *Step {
	return &Step{Context: c, Trees: make([]*state.Tree, p.Plan.Trees), Locals: make([]any, p.locals)}
}

// OperatorOf returns the operator of a node that has been compiled.
func (p *Program) OperatorOf(n *physical.Node) Operator { return p.ByNode[n.ID] }

// Constructor makes the operator of a node. It compiles the node's inputs, and registers any state.
type Constructor func(*Compiler, *physical.Node) Operator

// Compiler turns a physical plan into a program. It decides nothing, and keeps the first error for the end.
type Compiler struct {
	*Program
	Functions *expr.Registry
	construct Constructor
	// profile is nil unless the program is to be measured.
	profile *Profile
	// Loops has the recursions whose terms are being compiled, outermost first.
	Loops []Local[LoopMemory]
	// compiled has the nodes that are done, and inputParts counts those of Stateful that belong to them.
	compiled   []compiledNode
	inputParts int
	err        error
}

// NewCompiler prepares to compile a plan.
func NewCompiler(p *physical.Plan, functions *expr.Registry, measures *Profile, construct Constructor) *Compiler {
	compiled := &Program{Plan: p, ByNode: make([]Operator, p.Nodes)}
	if p.Mode == physical.View {
		compiled.ByState, compiled.reusers = make([]Stateful, len(p.State)), map[Stateful]*reuser{}
	}
	return &Compiler{
		Program: compiled, Functions: functions, construct: construct, profile: measures, compiled: make([]compiledNode, p.Nodes),
	}
}

// CompilePlan compiles the whole plan.
func (c *Compiler) CompilePlan() (*Program, error) {
	c.Root = c.Compile(c.Plan.Root)
	return c.Program, c.err
}

// CompileNested compiles a query that an operator runs within its own step. more may add to it.
func (c *Compiler) CompileNested(query *physical.Plan, more func(*Compiler)) *Program {
	inner := NewCompiler(query, c.Functions, c.profile, c.construct)
	inner.Root = inner.Compile(query.Root)
	more(inner)
	c.Fail(inner.err)
	return inner.Program
}

// Compile returns the operator from which n's parent reads.
func (c *Compiler) Compile(n *physical.Node) Operator {
	c.ByNode[n.ID] = c.construct(c, n)
	op, trees := c.compileReuser(n, c.ByNode[n.ID])
	op = c.measure(op)
	if n.Sharing != physical.Unshared {
		op = Share(c, op, n.Sharing)
	}
	c.compiled[n.ID], c.inputParts = compiledNode{op, trees}, len(c.Stateful)
	return op
}

// CompileTerm is Compile for the term of a recursion. It returns the term's stateful parts,
// which the program does not advance.
func (c *Compiler) CompileTerm(n *physical.Node, memory Local[LoopMemory]) (Operator, []Stateful) {
	outside := c.Stateful
	c.Stateful, c.Loops = nil, append(c.Loops, memory)
	term := c.Compile(n)
	inside := c.Stateful
	c.Stateful, c.Loops = outside, c.Loops[:len(c.Loops)-1]
	return term, inside
}

// CompilePath returns an access path through operators that have been compiled.
func (c *Compiler) CompilePath(spec *physical.AccessPath) AccessPath {
	inputs := make([]AccessPath, len(spec.Inputs))
	for i, input := range spec.Inputs {
		inputs[i] = c.CompilePath(input)
	}
	return c.OperatorOf(spec.Node).(Searchable).Search(spec, inputs)
}

// Register says what keeps some state. A query's operators fill their scratch trees when they are read.
func (c *Compiler) Register(spec *physical.State, keeper Stateful) {
	if c.Plan.Mode == physical.View {
		c.Stateful, c.ByState[spec.Position] = append(c.Stateful, keeper), keeper
	}
}

// IsMeasured reports whether operators should count what they do.
func (c *Compiler) IsMeasured() bool { return c.profile != nil }

// Fail notes an error, which may be nil.
func (c *Compiler) Fail(err error) {
	if c.err == nil {
		c.err = err
	}
}

// Expression compiles e, which may be nil.
func (c *Compiler) Expression(e *expr.Expr) *expr.Compiled {
	if e == nil {
		return nil
	}
	compiled, err := expr.Compile(e, c.Functions)
	c.Fail(err)
	return compiled
}

// Expressions is Expression for each of a list.
func (c *Compiler) Expressions(list []*expr.Expr) []*expr.Compiled {
	compiled := make([]*expr.Compiled, len(list))
	for i, e := range list {
		compiled[i] = c.Expression(e)
	}
	return compiled
}
