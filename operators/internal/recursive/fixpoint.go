package recursive

import (
	"errors"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/plan/physical"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/operators/internal/core"
	"github.com/deltaloom/deltaloom/state"
)

// fixpoint maintains WITH RECURSIVE: the least R with R = seed + term(R), made
// distinct for UNION. The term is linear in R, so its operators can hold all of
// R as their work table, and take steps of their own:
//
//  1. the tables change, and R does not
//  2. in rounds, every row that lost a derivation leaves R, even if it has others
//  3. in rounds, every row that has a derivation enters R
//
// Removing too much in 2 is what stops rows on a cycle from supporting each other.
//
// State: the result, the number of derivations of each row, and the state of the term.
// Cost: the rows derived, directly or not, from a changed row.
type fixpoint struct {
	loop
	// parts is the stateful part of the term.
	parts []core.Stateful
	// derivations is seed + term(members), by whole row.
	derivations, members core.TreeSlot
	// mergesSpellings is true if different rows, such as 1.0 and 1.00, can be the same member.
	mergesSpellings bool
	change          core.Local[*state.Tree]
}

// maxCopies keeps sums of weights far from overflow.
const maxCopies = 1 << 40

// NewFixpoint returns the operator of a physical.Fixpoint.
func NewFixpoint(c *core.Compiler, n *physical.Node, spec *physical.Fixpoint) core.Operator {
	types, trees := n.Bound.Types(), spec.State.Trees
	hasSpellings := slices.ContainsFunc(types, func(t vector.Type) bool { return !t.HasOneSpelling() })
	o := &fixpoint{
		derivations: core.NewTreeSlot(trees[0], state.Add, types), members: core.NewTreeSlot(trees[1], state.Replace, types),
		mergesSpellings: n.Bound.Recursive.Distinct && hasSpellings, change: core.NewLocal[*state.Tree](c),
	}
	o.loop, o.parts = newLoop(c, n)
	c.Register(spec.State, o)
	return o
}

func (o *fixpoint) Explain(x *core.Explainer) []core.Operator {
	inputs := o.describe(x)
	x.State("result rows", o.members)
	x.State("count of derivations by row", o.derivations)
	return inputs
}

func (o *fixpoint) Changes(s *core.Step, emit core.Emitter) error {
	return (*o.change.In(s)).Scan(func(e state.Entries) error { return emit(e.Rows) })
}

// fixpointRun is one step of a fixpoint. The term's trees in the step are kept current as it goes.
type fixpointRun struct {
	*fixpoint
	step   *core.Step
	output *state.TreeWriter
}

// derived is the rows that lost derivations and those that gained some. A row may be in both.
type derived struct{ lost, gained *state.Tree }

func (o *fixpoint) Advance(s *core.Step) error {
	r := &fixpointRun{o, s, o.emptyRows(s).NewWriter()}
	o.derivations.Set(s, o.derivations.Before(s))
	o.members.Set(s, o.members.Before(s))
	found, err := r.moveTables()
	if isDataError(err) && !s.IsBuild() && !o.node.AppendOnly {
		// The error may come from a new table row and a member that is about to leave, a pair that never exists.
		if err = r.removeAll(); err == nil {
			found, err = r.moveTables()
		}
		if err == nil {
			found.gained = o.derivations.After(s)
		}
	}
	if err != nil {
		return err
	}
	candidates, err := r.shrink(found)
	if err != nil {
		return err
	}
	if err := r.grow(candidates); err != nil {
		return err
	}
	*o.change.In(s), err = r.output.Finish()
	return err
}

// isDataError reports whether err is one that an expression raises for some values.
func isDataError(err error) bool {
	failure, ok := errors.AsType[*sqlerr.Error](err)
	return ok && slices.Contains([]string{"21", "22", "38", "54"}, failure.Code[:2])
}

func (o *fixpoint) emptyRows(s *core.Step) *state.Tree {
	return s.Work.NewTree(state.Add, o.members.Types)
}

func wholeRowKeys(b *vector.Batch) keys.Keys { return keys.Encode(b.Len, keys.WholeRow(b.Cols...)) }

// memberKeys returns the keys in members for entries that are keyed by whole row.
func (o *fixpoint) memberKeys(e state.Entries) keys.Keys {
	if o.mergesSpellings {
		return keys.Of(e.Len(), e.Rows.Cols...)
	}
	return e.Keys
}

func (r *fixpointRun) moveTables() (derived, error) {
	sub := r.subStep(r.step, nil)
	if before := r.step.Before; before != nil {
		sub.Before = &state.Derived{Inputs: before.Inputs, Trees: r.step.Trees, Clock: before.Clock}
	}
	return r.derive(sub, true)
}

// round changes the work table alone.
func (r *fixpointRun) round(work *core.Spool) (derived, error) {
	defer work.Discard(r.step)
	sub := r.subStep(r.step, work)
	sub.Before = &state.Derived{Inputs: sub.Inputs, Trees: r.step.Trees, Clock: sub.Env.Now}
	return r.derive(sub, false)
}

// removeAll empties the result while the tables and the clock are as the step found them.
func (r *fixpointRun) removeAll() error {
	s := r.step
	work := &core.Spool{}
	if err := r.members.After(s).Scan(func(e state.Entries) error { return r.record(work, e.Rows.Negated()) }); err != nil {
		return err
	}
	r.members.Set(s, s.Store.NewTree(state.Replace, r.members.Types))
	past, env := *s.Context, *s.Env
	past.Env, env.Now = &env, s.Before.Clock
	sub := r.subStep(s, work)
	sub.Context, sub.Inputs = &past, s.Before.Inputs
	sub.Before = &state.Derived{Inputs: sub.Inputs, Trees: s.Trees, Clock: env.Now}
	_, err := r.derive(sub, false)
	s.Stats, s.Memory = past.Stats, past.Memory
	return err
}

// derive runs one step of the term and counts its output. If it fails, no tree has changed.
func (r *fixpointRun) derive(sub *core.Step, withSeed bool) (found derived, err error) {
	s := r.step
	defer s.Work.Resize(&sub.Hashed, 0)
	for _, part := range r.parts {
		if err := part.Advance(sub); err != nil {
			return found, err
		}
	}
	lost, gained := r.emptyRows(s).NewWriter(), r.emptyRows(s).NewWriter()
	collect := func(b *vector.Batch) error {
		retracted, inserted := core.BySign(r.conformed(b))
		return errors.Join(writeWholeRows(lost, retracted), writeWholeRows(gained, inserted))
	}
	err = r.term.Changes(sub, collect)
	if err == nil && withSeed {
		err = r.seed.Changes(s, collect)
	}
	if err == nil {
		found.lost, err = lost.Finish()
	}
	if err == nil {
		found.gained, err = gained.Finish()
	}
	if err != nil {
		return found, err
	}
	counts, err := core.AddTree(r.derivations.After(s), found.lost)
	if err == nil {
		counts, err = core.AddTree(counts, found.gained)
	}
	copy(s.Trees, sub.Trees)
	r.derivations.Set(s, counts)
	return found, err
}

func writeWholeRows(w *state.TreeWriter, b *vector.Batch) error {
	if b == nil {
		return nil
	}
	return w.Write(wholeRowKeys(b), b)
}

// record notes a change of the result, both for the next round and for the output.
func (r *fixpointRun) record(work *core.Spool, b *vector.Batch) error {
	if err := work.Add(r.step, b); err != nil {
		return err
	}
	if err := writeWholeRows(r.output, b); err != nil {
		return err
	}
	return r.step.CheckInterrupt()
}

// shrink removes every member that depends on a lost derivation. It returns the rows that may have to enter.
func (r *fixpointRun) shrink(found derived) (*state.Tree, error) {
	candidates := found.gained.NewWriter()
	for {
		work := &core.Spool{}
		err := core.Drain(found.lost, func(e state.Entries) error { return r.remove(e, work, candidates) })
		if err != nil {
			return nil, err
		} else if work.IsEmpty() {
			return candidates.Finish()
		}
		if found, err = r.round(work); err != nil {
			return nil, err
		}
		found.gained.Discard()
	}
}

func (r *fixpointRun) remove(e state.Entries, work *core.Spool, candidates *state.TreeWriter) error {
	wanted := r.memberKeys(e)
	held, err := r.get(r.members, wanted)
	if err != nil {
		return err
	}
	rows := core.RowsWhere(e.Len(), func(i int) bool { return held.Weights[i] != 0 && (i == 0 || !wanted.Equal(i, i-1)) })
	leaving := state.Entries{Keys: wanted, Rows: held}.Take(rows)
	if err := r.putMembers(leaving.Keys, leaving.Rows.WithWeights(make([]int64, len(rows)))); err != nil {
		return err
	}
	if err := r.record(work, leaving.Rows.Negated()); err != nil {
		return err
	}
	if !r.mergesSpellings {
		return candidates.Write(leaving.Keys, leaving.Rows)
	}
	// The member may come back in any spelling that has a derivation.
	cursor, spellings := r.derivations.After(r.step).NewCursor(), vector.EmptyBatch(r.members.Types)
	for i := range rows {
		for cursor.Forward(leaving.Keys.At(i), leaving.Keys.At(i).PrefixEnd()); cursor.Valid(); cursor.Next() {
			cursor.AppendRow(spellings, 1)
		}
	}
	r.step.Stats.RowsRead += int64(spellings.Len)
	return errors.Join(cursor.Err(), writeWholeRows(candidates, spellings))
}

// grow adds the candidates that have derivations, and then all that follows from them.
func (r *fixpointRun) grow(candidates *state.Tree) error {
	for rounds := 0; ; rounds++ {
		work := &core.Spool{}
		if err := core.Drain(candidates, func(e state.Entries) error { return r.admit(e, work) }); err != nil || work.IsEmpty() {
			return err
		} else if rounds > maxRounds {
			return errTooManyRounds()
		}
		found, err := r.round(work)
		if err != nil {
			return err
		}
		candidates = found.gained
	}
}

func (r *fixpointRun) admit(e state.Entries, work *core.Spool) error {
	counts, err := r.get(r.derivations, e.Keys)
	if err != nil {
		return err
	}
	wanted := r.memberKeys(e)
	held, err := r.get(r.members, wanted)
	if err != nil {
		return err
	}
	var rows []int32
	var copies, added []int64
	for i, count := range counts.Weights {
		if count < 0 {
			return core.ErrNegativeMultiplicity
		} else if r.node.Recursive.Distinct {
			count = min(count, 1)
		}
		if count > maxCopies {
			return sqlerr.New(sqlerr.LimitExceeded,
				"recursive query exceeded the limit of %d copies of one row", int64(maxCopies))
		}
		if count > held.Weights[i] && (len(rows) == 0 || !wanted.Equal(i, int(rows[len(rows)-1]))) {
			rows, copies, added = append(rows, int32(i)), append(copies, count), append(added, count-held.Weights[i])
		}
	}
	entering := e.Rows.Take(rows)
	if err := r.putMembers(wanted.Take(rows), entering.WithWeights(copies)); err != nil {
		return err
	}
	return r.record(work, entering.WithWeights(added))
}

func (r *fixpointRun) get(tree core.TreeSlot, wanted keys.Keys) (*vector.Batch, error) {
	r.step.Stats.RowsRead += int64(wanted.Len())
	return tree.After(r.step).Get(wanted)
}

func (r *fixpointRun) putMembers(k keys.Keys, rows *vector.Batch) error {
	tree, err := r.members.After(r.step).Put(state.Entries{Keys: k, Rows: rows})
	r.members.Set(r.step, tree)
	return err
}
