package operators

import (
	"context"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/progress"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/state"
)

// Context is what one run reads, and the limits that it runs under.
type Context struct {
	Context context.Context
	Store   *state.Store
	Env     *expr.Env
	// Source resolves the table of a plan.Scan.
	Source func(id uint64) (Source, error)
	// WorkMem is the bytes that one operator may hold before it spills. 0 leaves it to the store.
	WorkMem int64
	Workers int
	// Progress, which may be nil, is told of the rows read.
	Progress *progress.Meter
	Stats    Stats

	// work is set during a run, and runs counts that run and those within it.
	work  *state.Workspace
	runs  int
	holds runHolds
}

// Stats counts the work of the runs that used a Context.
type Stats struct {
	// RowsRead counts rows taken from tables and from operator state.
	RowsRead int64
	// RowsChanged counts result rows written or retracted.
	RowsChanged int64

	held [holders]int64
}

// Source is what a scan reads: a Table, a Grouped result held in Derived, Rows, or a Stream.
type Source struct {
	Table   *state.Table
	Grouped *groupedResult
	Derived *state.Derived
	// Env is what the Grouped result is computed under, if that may not be the reader's.
	Env  *expr.Env
	Rows *vector.Batch
	// Stream passes on the given columns of rows that are stored elsewhere.
	Stream func(slots []int, emit func(*vector.Batch) error) error
}

type emitter = func(*vector.Batch) error

// operator is one compiled plan node.
type operator interface {
	// changes passes on the node's change in this step, in batches that are not empty.
	changes(s *step, emit emitter) error
	// explain describes the node and returns its inputs.
	explain(x *explainer) []operator
}

// stateful is an operator or path with trees to bring up to date.
type stateful interface {
	// advance runs once in each step of a view, after everything below it has advanced.
	advance(s *step) error
}

// step is one run of a program.
type step struct {
	*Context
	// before is nil in a build or a query.
	before *state.Derived
	// trees and inputs become the state after the step. A query has no inputs, and its trees are scratch.
	trees  []*state.Tree
	inputs map[uint64]*state.Table
	locals []any
	// resultOf is the aggregate whose state is the result. It need not produce retractions.
	resultOf operator
	// retracted is the scan whose deleted rows have left the result already.
	retracted operator
	// hashed is the memory of the hash tables that last as long as the step.
	hashed      state.Hold
	hashedBytes int64
}

func (s *step) isBuild() bool { return s.before == nil }

func (s *step) interrupted() error {
	s.work.Step()
	s.Progress.Advance(s.Stats.RowsRead, s.Stats.RowsRead)
	return s.Context.Context.Err()
}

func (s *step) workMem() int64 {
	if s.WorkMem > 0 {
		return s.WorkMem
	}
	return s.Store.SpillBytes()
}

// treeSlot names one tree of a program's state.
type treeSlot struct {
	index int
	merge state.Merge
	types []vector.Type
}

// newTreeSlot gives a form to the tree that the plan has numbered index.
func newTreeSlot(index int, merge state.Merge, types []vector.Type) treeSlot {
	return treeSlot{index, merge, types}
}

// before returns the tree as the step found it.
func (t treeSlot) before(s *step) *state.Tree {
	switch {
	case !s.isBuild():
		return s.before.Trees[t.index]
	case s.inputs == nil:
		return s.work.NewTree(t.merge, t.types)
	}
	return s.Store.NewTree(t.merge, t.types)
}

// after returns the tree with the step's changes so far.
func (t treeSlot) after(s *step) *state.Tree {
	if s.trees[t.index] == nil {
		s.trees[t.index] = t.before(s)
	}
	return s.trees[t.index]
}

func (t treeSlot) set(s *step, tree *state.Tree) { s.trees[t.index] = tree }

// local names a value of type T that lasts for one step.
type local[T any] int

func newLocal[T any](c *compiler) local[T] {
	c.locals++
	return local[T](c.locals - 1)
}

// in returns the step's value, which starts as zero.
func (l local[T]) in(s *step) *T {
	if s.locals[l] == nil {
		s.locals[l] = new(T)
	}
	return s.locals[l].(*T)
}

// bySign separates a batch into retractions and insertions. Either may be nil.
func bySign(b *vector.Batch) (retracted, inserted *vector.Batch) {
	negatives := 0
	for _, weight := range b.Weights {
		negatives += int(uint64(weight) >> 63)
	}
	switch negatives {
	case 0:
		return nil, b
	case b.Len:
		return b, nil
	}
	return b.Take(rowsWhere(b.Len, func(i int) bool { return b.Weights[i] < 0 })),
		b.Take(rowsWhere(b.Len, func(i int) bool { return b.Weights[i] > 0 }))
}

func rowsWhere(n int, keep func(i int) bool) []int32 {
	rows := make([]int32, 0, n)
	for i := range n {
		if keep(i) {
			rows = append(rows, int32(i))
		}
	}
	return rows
}
