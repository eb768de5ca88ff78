package core

import (
	"fmt"
	"strings"

	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/state"
)

// Explainer collects the lines of an EXPLAIN.
type Explainer struct {
	Context *Context
	// Maintained is true for a view, and Derived is then its state if it has been built.
	Maintained bool
	Derived    *state.Derived
	// actual is what a measured run adds to the next operator's line.
	actual string
	Depth  int
	Lines  []string
}

// Visit describes an operator and all below it.
func (x *Explainer) Visit(op Operator) {
	written := len(x.Lines)
	inputs := op.Explain(x)
	depth := x.Depth
	if len(x.Lines) > written {
		x.Depth++
	}
	for _, input := range inputs {
		x.Visit(input)
	}
	x.Depth = depth
}

// Line starts the description of an operator.
func (x *Explainer) Line(format string, args ...any) {
	prefix := ""
	if x.Depth > 0 {
		prefix = strings.Repeat("    ", x.Depth-1) + "->  "
	}
	x.Lines = append(x.Lines, prefix+fmt.Sprintf(format, args...)+x.actual)
	x.actual = ""
}

// Note adds a detail to the operator just started.
func (x *Explainer) Note(format string, args ...any) {
	x.Lines = append(x.Lines, strings.Repeat("    ", x.Depth)+"  "+fmt.Sprintf(format, args...))
}

// State notes a piece of a view's state.
func (x *Explainer) State(label string, slot TreeSlot) {
	if x.Derived != nil && x.Derived.Trees[slot.Index] != nil {
		x.Note("State: %s (%d bytes)", label, x.Derived.Trees[slot.Index].Size())
	} else if x.Maintained {
		x.Note("State: %s", label)
	}
}

// AppendOnlyInputs notes, for an operator of a view, which of its inputs never retract a row.
func (x *Explainer) AppendOnlyInputs(n *plan.Node) {
	kinds := make([]string, len(n.Inputs))
	for i, input := range n.Inputs {
		kinds[i] = "has retractions"
		if input.AppendOnly {
			kinds[i] = "append-only"
		}
	}
	switch {
	case !x.Maintained:
	case len(kinds) == 1:
		x.Note("Input: %s", kinds[0])
	default:
		x.Note("Inputs: left %s, right %s", kinds[plan.LeftSide], kinds[plan.RightSide])
	}
}
