package session

import (
	"context"
	"slices"

	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/engine/internal/settings"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/vector"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// Signature is what a statement takes and returns.
type Signature struct {
	Params []vector.Type
	Names  []string
	Types  []vector.Type
}

// The columns of the statements whose rows come from no plan.
var (
	explainNames = []string{"QUERY PLAN"}
	auditNames   = []string{"object", "finding", "advice"}
	showAllNames = []string{"name", "setting"}
	verifyNames  = []string{"table_name", "row_count", "missing", "unexpected"}
	verifyTypes  = []vector.Type{vector.Text.Type(), vector.Int8.Type(), vector.Int8.Type(), vector.Int8.Type()}
)

func allText(names []string) []vector.Type {
	return slices.Repeat([]vector.Type{vector.Text.Type()}, len(names))
}

// resultOf describes the rows that a statement returns. c is its plan, if it has one.
func resultOf(statement sqlparse.Statement, c *compiled) (names []string, types []vector.Type) {
	switch node := statement.(type) {
	case *sqlparse.Query, *sqlparse.Insert, *sqlparse.Update, *sqlparse.Delete, *sqlparse.Merge:
		return c.names, c.types
	case *sqlparse.Verify:
		return verifyNames, verifyTypes
	case *sqlparse.Explain:
		names = explainNames
	case *sqlparse.Audit:
		names = auditNames
	case *sqlparse.Show:
		if names = showAllNames; node.Name != "all" {
			names = []string{settings.Spelling(node.Name)}
		}
	}
	return names, allText(names)
}

// Fix returns a copy of a statement whose Signature holds for as long as it runs at all.
// A parameter that is declared Unknown, or not declared, takes the type of its use.
func (s *Session) Fix(ctx context.Context, statement *Statement, declared []vector.Type) (_ *Statement, err error) {
	defer failure.Recover(&err)
	fixed := &Statement{node: statement.node, Signature: &Signature{}}
	var c *compiled
	if isPlanned(statement.node) {
		x := s.planning()
		defer x.own.Rollback()
		x.ctx, x.out, x.env.Zone = ctx, new(Output), s.settings.Zone // for the files that it reads
		if c, err = x.planOf(statement.withDeclared(declared)); err != nil {
			return nil, failure.Classify(ctx, err)
		}
		if fixed.declared, fixed.Signature.Params = c.params, c.params; x.reading.files == nil {
			fixed.latest.Store(c)
		}
	}
	fixed.Signature.Names, fixed.Signature.Types = resultOf(statement.node, c)
	return fixed, nil
}

// UserTypes lists the types that users have defined, and their arrays, as the next statement would see them.
func (s *Session) UserTypes() []vector.Type {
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
		variant = &Statement{node: s.node, declared: declared}
		s.variant.Store(variant)
	}
	return variant
}

// check refuses a new plan whose rows are not those that were promised.
func (s *Signature) check(statement sqlparse.Statement, c *compiled) error {
	if names, types := resultOf(statement, c); !slices.Equal(names, s.Names) || !slices.EqualFunc(types, s.Types, vector.Type.Same) {
		return sqlerr.WithHint(sqlerr.New(sqlerr.FeatureNotSupported, "cached plan must not change result type"), "prepare the statement again")
	}
	return nil
}
