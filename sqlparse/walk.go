package sqlparse

// Walk calls visit on e and, if that returns true, walks e's operands in turn,
// including those in a call's ORDER BY, FILTER and OVER. It does not enter the
// query of a Subquery or Quantified. A nil e is skipped.
func Walk(e Expr, visit func(Expr) bool) {
	if e == nil || !visit(e) {
		return
	}
	switch e := e.(type) {
	case *Unary:
		Walk(e.X, visit)
	case *Binary:
		walkAll(visit, e.Left, e.Right)
	case *Logical:
		walkAll(visit, e.Args...)
	case *Is:
		Walk(e.X, visit)
	case *Between:
		walkAll(visit, e.X, e.Low, e.High)
	case *InList:
		Walk(e.X, visit)
		walkAll(visit, e.List...)
	case *Quantified:
		walkAll(visit, e.X, e.Array)
	case *Case:
		Walk(e.Operand, visit)
		for _, when := range e.Whens {
			walkAll(visit, when.Cond, when.Result)
		}
		Walk(e.Else, visit)
	case *Cast:
		Walk(e.X, visit)
	case *Call:
		walkCall(e, visit)
	case *Row:
		walkAll(visit, e.Items...)
	case *Array:
		walkAll(visit, e.Items...)
	case *Subscript:
		walkAll(visit, e.X, e.Index, e.Upper)
	case *Field:
		Walk(e.X, visit)
	case *NamedArgument:
		Walk(e.X, visit)
	case *Collate:
		Walk(e.X, visit)
	case *GroupingSet:
		walkAll(visit, e.Items...)
	}
}

func walkCall(call *Call, visit func(Expr) bool) {
	walkAll(visit, call.Args...)
	walkOrder(call.OrderBy, visit)
	walkOrder(call.WithinGroup, visit)
	Walk(call.Filter, visit)
	if window := call.Over; window != nil {
		walkAll(visit, window.PartitionBy...)
		walkOrder(window.OrderBy, visit)
		if frame := window.Frame; frame != nil {
			walkAll(visit, frame.Start.Offset, frame.End.Offset)
		}
	}
}

func walkOrder(items []OrderItem, visit func(Expr) bool) {
	for _, item := range items {
		Walk(item.Expr, visit)
	}
}

func walkAll(visit func(Expr) bool, exprs ...Expr) {
	for _, e := range exprs {
		Walk(e, visit)
	}
}
