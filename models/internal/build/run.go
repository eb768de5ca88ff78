// Package build has what both kinds of project share: the graph of nodes, a
// transaction for each step, replacing relations, and validating a result.
package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/deltaloom/deltaloom/engine"
)

// Options are those of package models.
type Options struct {
	Select                       []string
	FullRefresh, Rebase          bool
	EndTime                      time.Time
	EventTimeStart, EventTimeEnd time.Time
	Vars                         map[string]any
	// Now is EndTime if that is set, and otherwise the database's clock as the run began.
	Now time.Time
}

// Step is the outcome of one transaction, as package models describes it.
type Step struct {
	Name, Action, Batch string
	Rows                int64
	Elapsed             time.Duration
	Warnings            []string
	Drift               *Drift
	Err                 error
}

// The actions that have no rows to count.
const (
	Skipped  = "skipped"
	Failed   = "failed"
	Checked  = "checked"
	Defined  = "defined"
	Enforced = "enforced"
	Ran      = "ran"
)

// RowlessActions lists them.
var RowlessActions = []string{Skipped, Failed, Checked, Defined, Enforced, Ran}

// Run is one run of a project.
type Run struct {
	Options
	ctx    context.Context
	db     *engine.DB
	report func(Step)

	node *Node
	// warned holds the warnings that have been given for the node, and pending those not yet.
	warned, pending []string
	errs            []error
}

// Run runs the selected nodes. A failure skips what depends on it. It returns all failures.
func (g *Graph) Run(ctx context.Context, db *engine.DB, o Options, report func(Step)) error {
	chosen, err := g.selected(o.Select)
	if err != nil {
		return err
	}
	r := &Run{Options: o, ctx: ctx, db: db, report: report}
	if err := r.transact(db.Begin, &Tx{}, (*Tx).createRecords); err != nil {
		return err
	}
	if g.warnings != nil {
		report(Step{Name: "project", Action: Checked, Warnings: g.warnings})
	}
	if g.Before != nil && !r.run(g.Before) {
		return errors.Join(r.errs...)
	}
	// failed holds the name of the node that made each one fail, and doubted that of a test that it failed.
	failed, doubted := map[*Node]string{}, map[*Node]string{}
	for _, n := range g.nodes {
		for _, need := range n.Needs {
			if failed[n] = cmp.Or(failed[n], failed[need]); n.Subject == nil {
				failed[n] = cmp.Or(failed[n], doubted[need])
			}
		}
		switch {
		case ctx.Err() != nil:
			return errors.Join(append(r.errs, context.Cause(ctx))...)
		case !chosen[n] || n.Run == nil:
		case failed[n] != "":
			report(Step{Name: n.Name, Action: Skipped, Warnings: []string{"it depends on " + failed[n] + ", which failed"}})
		case !r.run(n):
			failed[n] = n.Name
			doubted[n.Subject] = n.Name
		}
	}
	if g.After != nil {
		r.run(g.After)
	}
	return errors.Join(r.errs...)
}

// run reports whether all of the node's steps succeeded.
func (r *Run) run(n *Node) bool {
	r.node, r.warned, r.pending = n, nil, slices.Clone(n.Warnings)
	before := len(r.errs)
	if err := n.Run(r); err != nil && len(r.errs) == before {
		_ = r.finish(&Tx{Step: &Step{Name: n.Name}}, err) // it is in r.errs
	}
	return len(r.errs) == before
}

// Write runs work in a transaction, and reports it as a step of the current node.
func (r *Run) Write(batch string, work func(*Tx) error) error { return r.step(r.db.Begin, batch, work) }

// Check is Write for work that only reads. It is reported if it fails, warns or names an action.
func (r *Run) Check(work func(*Tx) error) error { return r.step(r.db.Snapshot, "", work) }

func (r *Run) step(begin func(context.Context) (*engine.Tx, error), batch string, work func(*Tx) error) error {
	started := time.Now()
	tx := &Tx{Step: &Step{Name: r.node.Name, Batch: batch}}
	err := r.transact(begin, tx, work)
	tx.Step.Elapsed = time.Since(started)
	return r.finish(tx, err)
}

func (r *Run) finish(tx *Tx, err error) error {
	step := tx.Step
	if err != nil {
		err = r.node.Place.Wrap(err)
		step.Action, step.Rows, step.Drift, step.Err, tx.warnings = Failed, 0, nil, err, nil
		r.errs = append(r.errs, fmt.Errorf("%s: %w", step.Name+step.batchSuffix(), err))
	}
	if step.Action == "" && tx.warnings == nil && r.pending == nil {
		return nil
	}
	for _, warning := range append(r.pending, tx.warnings...) {
		if !slices.Contains(r.warned, warning) {
			step.Warnings, r.warned = append(step.Warnings, warning), append(r.warned, warning)
		}
	}
	step.Action, r.pending = cmp.Or(step.Action, Checked), nil
	r.report(*step)
	return err
}

func (s *Step) batchSuffix() string {
	if s.Batch == "" {
		return ""
	}
	return ", batch " + s.Batch
}

func (r *Run) transact(begin func(context.Context) (*engine.Tx, error), tx *Tx, work func(*Tx) error) (err error) {
	if tx.Engine, err = begin(r.ctx); err != nil {
		return err
	}
	defer func() { _ = tx.Engine.Rollback() }() // It fails only after a commit.
	if tx.Context = r.ctx; !r.EndTime.IsZero() {
		if err := tx.Exec("SET LOCAL end_time = ", Literal(r.EndTime)); err != nil {
			return err
		}
	}
	if err := work(tx); err != nil {
		return err
	}
	_, err = tx.Engine.Commit(r.ctx)
	return err
}
