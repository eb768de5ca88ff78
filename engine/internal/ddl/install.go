package ddl

import (
	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/operators"
	"github.com/deltaloom/deltaloom/state"
)

// installing says how a dynamic table's new plan takes over from its old one.
type installing struct {
	// forced lets go of the rows that have been forgotten, and keepsTotals carries their totals over.
	forced, keepsTotals bool
	// rematches is set if the user has asked for something that matches a dimension join again.
	rematches bool
	// sameQuery is set if the plan differs and what it computes does not.
	sameQuery bool
	// deferred leaves the build to the next refresh, and keeps the old rows until then.
	deferred bool
	// shrunk is the id of an input that has lost rows although it was append-only, or 0.
	shrunk uint64
}

// install stores a dynamic table with a new plan and, unless it is paused, builds it.
func (e *Editor) install(entry *catalog.Entry, slotTypes []vector.Type, how installing) (err error) {
	dynamic, old := entry.Dynamic, e.Catalog.Entry(entry.ID)
	dynamic.Plan = inSlots(dynamic.Plan, entry.Columns, slotTypes)
	var carries []operators.Carry
	if how.keepsTotals {
		if carries, err = e.planCarries(old, entry); err != nil {
			return err
		}
	}
	if err := e.link(old, dynamic); err != nil {
		return err
	}
	object, err := e.startingPoint(old, entry, how)
	if err != nil {
		return err
	}
	before := e.Root.Object(entry.ID)
	if old != nil && len(old.Dynamic.Outdated()) != 0 {
		object.History = object.History.Carrying(e.retell(old))
	}
	if err := e.put(entry, object); err != nil {
		return err
	}
	if err := e.provideIndexes(); err != nil {
		return err
	}
	if carries != nil {
		if err := e.carryTotals(old, before, entry, carries); err != nil {
			return err
		}
	}
	if !how.deferred {
		if err := e.catchUp(entry); err != nil {
			return err
		}
	}
	if old == nil {
		return nil
	}
	e.noteReplaced(entry.ID, object.Table)
	if old.Dynamic.IsAppendOnly() {
		return e.replanReaders(entry.ID, installing{sameQuery: true, deferred: how.deferred, shrunk: entry.ID})
	}
	return e.keepPromises(old, installing{deferred: how.deferred})
}

// retell keeps a table's history readable across a rebuild that nobody has asked for.
func (e *Editor) retell(old *catalog.Entry) state.Retelling {
	return e.Root.Object(old.ID).Retell(old.Dynamic.Fingerprint, func(earlier *state.Derived) (*state.Table, error) {
		object, err := e.withResultStored(old, &state.Object{Derived: earlier})
		return object.Table, err
	})
}

// link compiles a finished plan, and records how its state will be laid out.
func (e *Editor) link(old *catalog.Entry, dynamic *catalog.Dynamic) (err error) {
	dynamic.Fingerprint, dynamic.Layout = 0, nil
	if dynamic.Incremental {
		if dynamic.Fingerprint, err = fingerprintAfter(old, dynamic); err != nil {
			return err
		}
		view, err := dynamic.PhysicalPlan()
		if err != nil {
			return err
		}
		dynamic.Layout = operators.LayoutOf(view)
	}
	dynamic.Link(e.Functions, nil)
	_, err = dynamic.Program()
	return err
}

// fingerprintAfter keeps the old states in a table's history readable if it has the same plan and meaning as before.
func fingerprintAfter(old *catalog.Entry, dynamic *catalog.Dynamic) (uint64, error) {
	if old == nil {
		return catalog.FingerprintOf(dynamic.Plan, 0)
	}
	was := old.Dynamic
	same, err := catalog.IsSamePlan(was.Plan, dynamic.Plan)
	if err != nil || same && was.Incremental && was.Zone == dynamic.Zone && len(was.Outdated()) == 0 {
		return was.Fingerprint, err
	}
	return catalog.FingerprintOf(dynamic.Plan, was.Fingerprint)
}

// startingPoint returns the storage that a new plan is built on.
func (e *Editor) startingPoint(old, entry *catalog.Entry, how installing) (object state.Object, err error) {
	switch {
	case old == nil:
	case e.HasCountedForgotten(old) && !how.forced && !how.keepsTotals:
		return object, e.RefuseForgetful(old, "redefine")
	case e.keepsRows(old, entry) || how.deferred && e.Root.Object(old.ID).Derived != nil:
		if object, err = e.carriedOver(old, entry); err != nil {
			return object, err
		}
		if seen := e.Root.Object(old.ID).Derived; seen != nil && how.sameQuery && !how.deferred && entry.Dynamic.Options.Paused {
			// The rows still stand for these inputs. No plan has this fingerprint, so the next refresh builds.
			object.Derived = &state.Derived{Inputs: seen.Inputs, Clock: seen.Clock, Fingerprint: catalog.NoPlan}
		}
	}
	if object.Table == nil && !entry.Dynamic.Incremental {
		object.Table = e.Store.NewTable(entry.Dynamic.Plan.Types()).WithLocator(entry.Dynamic.Plan.ShortestKey())
	}
	return object, nil
}
