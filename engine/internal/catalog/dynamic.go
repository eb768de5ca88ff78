package catalog

import (
	"slices"
	"sync"
	"time"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/operators"
	"github.com/deltaloom/deltaloom/state"
)

// Dynamic is what a dynamic table has beyond a view. The plan is stored because
// the table's state only means something under that plan.
type Dynamic struct {
	Options Options
	// Plan has an output for each slot.
	Plan *plan.Node
	// Incremental is false if each refresh reruns the query.
	Incremental bool
	// FullReason says why a table in mode auto is not Incremental.
	FullReason string `json:",omitempty"`
	// Volatile names a function that makes two runs of the query differ, if there is one.
	Volatile string `json:",omitempty"`
	Zone     string
	// Inputs are the tables and dynamic tables that Plan scans, in order of id.
	Inputs []uint64 `json:",omitempty"`
	// Dimensions are the inputs that the right side of a dimension join reads.
	Dimensions []uint64 `json:",omitempty"`
	// Indexes are those that maintenance borrows from each input.
	Indexes    map[uint64][]state.IndexSpec `json:",omitempty"`
	ReadsClock bool                         `json:",omitempty"`
	// Materialized is set for a table that was created as a MATERIALIZED VIEW.
	Materialized bool `json:",omitempty"`

	program func() (*Program, error)
}

// Program is a dynamic table's plan, ready to run.
type Program struct {
	Query *operators.Query
	// View is nil unless the table is Incremental.
	View *operators.View
	Zone *time.Location
}

// Link prepares Program. Compiling waits for the first use, so that a database
// opens even if a Go function that one table calls has not been registered.
func (d *Dynamic) Link(functions *expr.Registry) {
	d.program = sync.OnceValues(func() (*Program, error) {
		var p Program
		var err error
		if p.Zone, err = expr.LoadZone(d.Zone); err != nil {
			return nil, err
		}
		if p.Query, err = operators.CompileQuery(d.Plan, functions); err != nil {
			return nil, err
		}
		if d.Incremental {
			p.View, err = operators.CompileView(d.Plan, functions)
		}
		return &p, err
	})
}

// Program returns the compiled plan.
func (d *Dynamic) Program() (*Program, error) { return d.program() }

// Mode names the way in which the table is refreshed.
func (d *Dynamic) Mode() string {
	if d.Incremental {
		return ModeIncremental
	}
	return ModeFull
}

// IsAlwaysFresh reports whether a read must first catch the table up.
func (d *Dynamic) IsAlwaysFresh() bool { return d.Options.Freshness == 0 && !d.Options.Paused }

// IsAppendOnly reports whether the table's result only ever grows.
func (d *Dynamic) IsAppendOnly() bool { return d.Incremental && d.Plan.AppendOnly && !d.ReadsClock }

// Scanned lists the relations that a plan scans, in order of id.
func Scanned(root *plan.Node) []uint64 {
	var ids []uint64
	root.Walk(func(n *plan.Node) {
		if n.Scan != nil {
			ids = append(ids, n.Scan.Table)
		}
	})
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Dimensions lists the relations that the right sides of a plan's dimension joins scan.
func Dimensions(root *plan.Node) (ids []uint64) {
	root.Walk(func(n *plan.Node) {
		if n.Join != nil && n.Join.Dimension {
			ids = append(ids, Scanned(n.Inputs[1])...)
		}
	})
	return ids
}

// Follows reports whether the table takes in the changes of an input, which it does not for a mere dimension.
func (d *Dynamic) Follows(id uint64) bool {
	var scans func(n *plan.Node) bool
	scans = func(n *plan.Node) bool {
		if n.Join != nil && n.Join.Dimension {
			return scans(n.Inputs[0])
		}
		return n.Scan != nil && n.Scan.Table == id || slices.ContainsFunc(n.Inputs, scans)
	}
	return scans(d.Plan)
}

// ReadsClock reports whether a plan's result can change with time alone.
func ReadsClock(root *plan.Node) bool {
	reads := false
	root.Walk(func(n *plan.Node) {
		reads = reads || n.Clock != nil || slices.ContainsFunc(expressions(n), func(e *expr.Expr) bool {
			return e != nil && expr.ReadsClock(e)
		})
	})
	return reads
}

func expressions(n *plan.Node) []*expr.Expr {
	switch {
	case n.Values != nil:
		return slices.Concat(n.Values.Rows...)
	case n.Filter != nil:
		return []*expr.Expr{n.Filter.Predicate}
	case n.Project != nil:
		return n.Project.Exprs
	case n.Unnest != nil:
		return n.Unnest.Args
	case n.Join != nil:
		return []*expr.Expr{n.Join.Residual}
	case n.Sort != nil:
		return []*expr.Expr{n.Sort.Offset, n.Sort.Limit}
	}
	return nil
}
