package core

import (
	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/state"
)

// TreeSlot names one tree of a program's state.
type TreeSlot struct {
	Index int
	merge state.Merge
	Types []vector.Type
}

// NewTreeSlot gives a form to the tree that the plan has numbered index.
func NewTreeSlot(index int, merge state.Merge, types []vector.Type) TreeSlot {
	return TreeSlot{index, merge, types}
}

// Before returns the tree as the step found it.
func (t TreeSlot) Before(s *Step) *state.Tree {
	switch {
	case !s.IsBuild():
		return s.Before.Trees[t.Index]
	case s.Inputs == nil:
		return s.Work.NewTree(t.merge, t.Types)
	}
	return s.Store.NewTree(t.merge, t.Types)
}

// After returns the tree with the step's changes so far.
func (t TreeSlot) After(s *Step) *state.Tree {
	if s.Trees[t.Index] == nil {
		s.Trees[t.Index] = t.Before(s)
	}
	return s.Trees[t.Index]
}

// Set replaces the tree after the step.
func (t TreeSlot) Set(s *Step, tree *state.Tree) { s.Trees[t.Index] = tree }

// Finish makes what w has written the tree after the step.
func (t TreeSlot) Finish(s *Step, w *state.TreeWriter) error {
	tree, err := w.Finish()
	t.Set(s, tree)
	return err
}

// Drain passes on the entries of a scratch tree that is not needed again.
func Drain(tree *state.Tree, visit func(state.Entries) error) error {
	defer tree.Discard()
	return tree.Scan(visit)
}

// EachStretch divides sorted keys into stretches whose entries in the trees make a batch of fair size.
func EachStretch(k keys.Keys, trees []*state.Tree, visit func(from, to int) error) error {
	for from := 0; from < k.Len(); {
		to := k.Len()
		for _, tree := range trees {
			to = from + tree.KeysWithin(k.Slice(from, to), vector.BatchBytes)
		}
		if err := visit(from, to); err != nil {
			return err
		}
		from = to
	}
	return nil
}

// KeyRange is the keys in [From, Until), and the number of the probe that asks for them.
type KeyRange struct {
	From, Until keys.Key
	Probe       int32
}

// AddTree returns the sum of two trees with the same keys.
func AddTree(tree, change *state.Tree) (*state.Tree, error) {
	w := tree.NewWriter()
	if err := change.Scan(func(e state.Entries) error { return w.Write(e.Keys, e.Rows) }); err != nil {
		return nil, err
	}
	return w.Finish()
}
