package statement

import (
	"context"
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/engine/internal/result"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Signature is what a statement takes and returns.
type Signature struct {
	Params []vector.Type
	Names  []string
	Types  []vector.Type
}

func textColumns(names ...string) ([]string, []vector.Type) {
	return names, slices.Repeat([]vector.Type{vector.Text.Type()}, len(names))
}

// columns describes the rows that a statement returns. c is its plan, if it has one.
func (s *Statement) columns(conn *Conn, c *compiled) (names []string, types []vector.Type) {
	switch action := s.action.(type) {
	case withRows:
		return action.columns(c)
	case withRowsOfSession:
		return action.columnsIn(conn)
	}
	return nil, nil
}

// Fix returns a copy of a statement whose Signature holds for as long as it runs at all.
// A parameter that is declared Unknown, or not declared, takes the type of its use.
func (s *Conn) Fix(ctx context.Context, statement *Statement, declared []vector.Type) (_ *Statement, err error) {
	defer failure.Recover(&err)
	fixed := &Statement{node: statement.node, action: statement.action, Signature: &Signature{}}
	var c *compiled
	if statement.isPlanned() {
		x := s.planning()
		defer x.own.Rollback()
		x.ctx, x.out, x.env.Zone = ctx, new(result.Output), s.Settings.Zone // for the files that it reads
		if c, err = x.planOf(statement.withDeclared(declared)); err != nil {
			return nil, failure.Classify(ctx, err)
		}
		if fixed.declared, fixed.Signature.Params = c.params, c.params; x.reading.files == nil {
			fixed.latest.Store(c)
		}
	}
	fixed.Signature.Names, fixed.Signature.Types = statement.columns(s, c)
	return fixed, nil
}

// UserTypes lists the types that users have defined, and their arrays, as the next statement would see them.
func (s *Conn) UserTypes() []vector.Type {
	x := s.planning()
	defer x.own.Rollback()
	return x.tx.Catalog.UserTypes()
}

// withDeclared keeps the plan of a text that clients prepare over and over.
func (s *Statement) withDeclared(declared []vector.Type) *Statement {
	if len(declared) == 0 {
		return s
	}
	variant := s.variant.Load()
	if variant == nil || !slices.Equal(variant.declared, declared) {
		variant = &Statement{node: s.node, action: s.action, declared: declared}
		s.variant.Store(variant)
	}
	return variant
}

// check refuses a new plan whose rows are not those that were promised.
func (s *Signature) check(x *execution, statement *Statement, c *compiled) error {
	if names, types := statement.columns(x.Conn, c); !slices.Equal(names, s.Names) || !slices.EqualFunc(types, s.Types, vector.Type.Same) {
		err := sqlerr.New(sqlerr.FeatureNotSupported, "cached plan must not change result type")
		err.Routine = "RevalidateCachedQuery"
		return sqlerr.WithHint(err, "prepare the statement again")
	}
	return nil
}
