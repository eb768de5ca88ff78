package catalog

import (
	"slices"
	"sync"
	"time"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/expr/builtin"
	"github.com/deltaloom/deltaloom/internal/plan"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/operators"
	"github.com/deltaloom/deltaloom/state"
)

// Program is a dynamic table's plan, ready to run.
type Program struct {
	Query *operators.Query
	// View is nil unless the table is Incremental.
	View *operators.View
	Zone *time.Location
	// ReadEnv is for reading its state, which never asks the time. All readers share it.
	ReadEnv *expr.Env

	functions *expr.Registry
	revision  int
	callsHost bool
	zones     *zoneRecord
}

// Link prepares Program, under the zone rules that the table has stored, if any. Compiling waits for
// the first use, so that a database opens even if a Go function that one table calls has not been registered.
func (d *Dynamic) Link(functions *expr.Registry, stored *state.Derived) {
	zones, err := openZones(stored)
	if err == nil {
		d.changedZones = zones.book.Changed()
	}
	d.program = sync.OnceValues(func() (*Program, error) {
		if err != nil {
			return nil, err
		}
		return d.compile(functions, zones)
	})
}

func (d *Dynamic) compile(functions *expr.Registry, zones *zoneRecord) (_ *Program, err error) {
	p := &Program{functions: functions, revision: d.Revision, zones: zones}
	p.callsHost = d.Plan.Any(func(n *plan.Node) bool { return slices.ContainsFunc(n.Expressions(), callsHost) })
	if d.Revision == builtin.FirstRevision {
		zones.book.KeepFirstRevision()
	}
	if p.Zone, err = d.bookZones(zones.book); err != nil {
		return nil, err
	}
	p.ReadEnv = p.Env(0)
	if p.Query, err = CompileQuery(d.Plan, functions); err != nil || !d.Incremental {
		return p, err
	}
	if p.View, err = CompileView(d.Plan, functions, d.Fingerprint); err != nil {
		return nil, err
	}
	if !slices.EqualFunc(p.View.Layout(), d.Layout, operators.Part.Equal) {
		return nil, sqlerr.New(sqlerr.Internal, "a dynamic table's state has the layout %v, and its plan needs %v", d.Layout, p.View.Layout())
	}
	return p, nil
}

// Program returns the compiled plan.
func (d *Dynamic) Program() (*Program, error) { return d.program() }

func callsHost(e *expr.Expr) bool {
	return e != nil && (e.Op == expr.OpHostCall || slices.ContainsFunc(e.Args, callsHost))
}

// FollowsFromInputs reports whether the table's rows depend on nothing but those of its inputs, and
// computing them runs none of the application's code. A refresh may then be made early, or again.
func (d *Dynamic) FollowsFromInputs() bool {
	p, err := d.Program()
	return err == nil && !p.callsHost && d.Incremental && d.Volatile == "" && !d.ReadsClock && len(d.Dimensions) == 0
}

// Env returns what the table's expressions are evaluated under, at a time.
func (p *Program) Env(now int64) *expr.Env {
	return &expr.Env{Now: now, Zone: p.Zone, Functions: p.functions, Meaning: builtin.Meaning{Zones: p.zones.book, Revision: p.revision}}
}

// RecordMeaning gives new state, which nobody else has seen, the rules of the zones that it was computed under.
func (p *Program) RecordMeaning(derived, earlier *state.Derived) {
	if earlier != nil {
		derived.Meaning = earlier.Meaning
	}
	derived.Meaning = p.zones.stored(derived.Meaning)
}
