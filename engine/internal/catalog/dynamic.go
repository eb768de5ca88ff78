package catalog

import (
	"slices"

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
	FullReason string
	// Volatile names a function that makes two runs of the query differ, if there is one.
	Volatile string
	Zone     string
	// Inputs are the tables and dynamic tables that Plan scans, in order of id.
	Inputs []uint64
	// Dimensions are the inputs that the right side of a dimension join reads.
	Dimensions []uint64
	// Indexes are those that maintenance borrows from each input.
	Indexes    map[uint64][]state.IndexSpec
	ReadsClock bool
	// Materialized is set for a table that was created as a MATERIALIZED VIEW.
	Materialized bool

	// Fingerprint marks the state that belongs to Plan, and Layout describes it. They are zero unless the table is Incremental.
	Fingerprint uint64
	Layout      []operators.Part

	// Revision and Unicode are, with the zones beside its state, the table's meaning. Unicode is empty if it does not matter.
	Revision int
	Unicode  string
	// NamedZones are those that the text of the query names, or that planning used on constants.
	NamedZones []string
	// AssumesZones is set until state that was computed under zone rules which nobody recorded has been rebuilt.
	AssumesZones bool

	program                func() (*Program, error)
	changedZones, outdated []string
}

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
		reads = reads || n.Clock != nil || slices.ContainsFunc(n.Expressions(), func(e *expr.Expr) bool {
			return e != nil && expr.ReadsClock(e)
		})
	})
	return reads
}

// KeepsTotals reports whether the table has totals that an earlier definition counted.
func (d *Dynamic) KeepsTotals() bool {
	return d.Plan.Any(func(n *plan.Node) bool { return n.Aggregate != nil && n.Aggregate.KeepsTotals })
}

// CanApplyTo reports whether a change can be applied to some state, which is not so for one left by an earlier plan.
func (d *Dynamic) CanApplyTo(derived *state.Derived) bool {
	return derived != nil && derived.Fingerprint == d.Fingerprint
}
