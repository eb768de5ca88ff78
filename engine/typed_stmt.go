package engine

import (
	"context"

	"github.com/deltaloom/deltaloom/engine/internal/statement"
	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Signature is what a statement takes and returns.
type Signature struct {
	// Parameters has the types of $1, $2 and so on, named as in Column.
	Parameters []string
	// Columns is empty if the statement returns no rows.
	Columns []Column
}

// PrepareTyped is Prepare for one statement, and settles its types as a PostgreSQL
// server does. A parameter has the type that is given for it, named as in Column, or
// without one that of its use, whatever its argument's Go type. If a change to a
// definition would give the result other columns, the statement fails with SQLSTATE 0A000.
func (s *Session) PrepareTyped(ctx context.Context, sql string, parameterTypes ...string) (stmt *Stmt, signature Signature, err error) {
	err = s.use(func() error {
		fixed, err := s.fix(ctx, sql, parameterTypes)
		if err != nil {
			return err
		}
		stmt = &Stmt{in: s, statements: []*statement.Statement{fixed}}
		signature.Columns = columnsOf(fixed.Signature.Names, fixed.Signature.Types)
		for _, t := range fixed.Signature.Params {
			signature.Parameters = append(signature.Parameters, t.String())
		}
		return nil
	})
	return stmt, signature, err
}

func (s *Session) fix(ctx context.Context, sql string, typeNames []string) (*statement.Statement, error) {
	if err := s.db.checkCall(ctx); err != nil {
		return nil, err
	}
	declared := make([]vector.Type, len(typeNames))
	for i, name := range typeNames {
		var found bool
		if declared[i], found = s.typeSpelled(name); !found && name != "" {
			return nil, sqlerr.New(sqlerr.UndefinedObject, "type %q of parameter $%d does not exist", name, i+1)
		}
	}
	statements, err := s.state.Parse(sql)
	if err != nil {
		return nil, err
	}
	if len(statements) != 1 {
		return nil, sqlerr.New(sqlerr.SyntaxError, "the text must have one statement, and has %d", len(statements))
	}
	return s.state.Fix(ctx, statements[0], declared)
}

func (s *Session) typeSpelled(name string) (vector.Type, bool) {
	if t, found := sqltype.Spelled(name); found || name == "" {
		return t, found
	}
	for _, t := range s.state.UserTypes() {
		if t.String() == name {
			return t, true
		}
	}
	return vector.Type{}, false
}
