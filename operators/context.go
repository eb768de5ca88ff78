package operators

import "github.com/deltaloom/deltaloom/operators/internal/core"

type (
	// Context is what one run reads, and the limits that it runs under.
	Context = core.Context
	// Source is what a scan reads: a table, a view's result, or rows from elsewhere.
	Source = core.Source
	// Peers passes outcomes between the views that have a subplan in common.
	Peers = core.Peers
	// Outcome is what a subplan has computed in a refresh.
	Outcome = core.Outcome
)
