package aggregate

import (
	"fmt"
	"strings"

	"github.com/deltaloom/deltaloom/operators/internal/core"
)

func (o *Aggregate) Explain(x *core.Explainer) []core.Operator {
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
	x.Line("%s", strings.TrimSpace("Aggregate "+strings.Join(calls, ", ")))
	if len(spec.Keys) > 0 {
		x.Note("Group key: %s", input.ListColumns(spec.Keys))
	}
	x.AppendOnlyInputs(o.node)
	x.State("one entry a group", o.Groups)
	for _, set := range o.members {
		what := "ordered values of " + o.feeds[set.feed].node.ListColumns(set.cols)
		if set.isDeferred {
			what += ", once the best few run out"
		}
		x.State(what, set.tree)
	}
	for _, f := range o.feeds[1:] {
		x.State("distinct "+strings.Join(f.node.ColumnLabels(), ", "), f.op.(*Aggregate).Groups)
	}
	return []core.Operator{o.feeds[0].op}
}
