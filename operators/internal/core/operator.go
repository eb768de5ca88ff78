package core

import (
	"context"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/state"
)

// Emitter receives batches. Its error ends the run.
type Emitter = func(*vector.Batch) error

// Operator is one compiled plan node.
type Operator interface {
	// Changes passes on the node's change in this step, in batches that are not empty.
	Changes(s *Step, emit Emitter) error
	// Explain describes the node and returns its inputs.
	Explain(x *Explainer) []Operator
}

// Stateful is an operator or arrangement with trees to bring up to date.
type Stateful interface {
	// Advance runs once in each step of a view, after everything below it has advanced.
	Advance(s *Step) error
}

// Empty is an operator without rows.
type Empty struct{}

func (Empty) Changes(*Step, Emitter) error { return nil }

func (Empty) Explain(*Explainer) []Operator { return nil }

// Converter changes one operator's trees, in the order of its physical.State, to its next version.
type Converter func(context.Context, []*state.Tree) ([]*state.Tree, error)

// Convertible is an operator whose state has had more than one version.
type Convertible interface {
	ConvertFrom(version int) Converter
}

// ConvertingFirst returns a converter that rewrites a part's first tree with rewrite, and leaves it alone if that is nil.
func ConvertingFirst(rewrite *state.TreeConverter) Converter {
	return func(ctx context.Context, trees []*state.Tree) (_ []*state.Tree, err error) {
		if rewrite != nil {
			trees[0], err = rewrite.Convert(ctx, trees[0])
		}
		return trees, err
	}
}

// Rowwise is a filter or a projection.
type Rowwise interface {
	// PieceRows returns how many rows of b to give to Apply at once.
	PieceRows(env *expr.Env, b *vector.Batch) int
	// Apply returns the output for b, and the rows of b that it comes from, or nil for all.
	Apply(env *expr.Env, b *vector.Batch) (*vector.Batch, []int32, error)
}

// ApplyTo passes on o's output for b.
func ApplyTo(env *expr.Env, o Rowwise, b *vector.Batch, emit Emitter) error {
	return InPieces(b, o.PieceRows(env, b), func(piece *vector.Batch, _ int) error {
		out, _, err := o.Apply(env, piece)
		if err != nil {
			return err
		}
		return out.Split(emit)
	})
}
