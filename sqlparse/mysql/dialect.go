// Package mysql reads MySQL's dialect into package sqlparse's tree. It is a
// part of the engine and no supported API: applications use dialect/mysql.
//
// A statement is cut into tokens, mended where vitess would misread it, parsed
// by vitess, written out as PostgreSQL text, and parsed by sqlparse. So stored
// definitions are always in PostgreSQL's syntax, and a database can be opened
// by a program that does not link vitess. Types are not known here, so the text
// asks the binder for MySQL's rules (package mysqlrules).
//
// What cannot be lowered is refused by
// name. Syntax errors point at a token; as vitess's tree has no positions, all
// nodes and other errors point at the start of the statement.
package mysql

import (
	"io"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
	"github.com/deltaloom/deltaloom/sqlparse/internal/scriptio"
)

// Dialect is the sqlparse.Dialect of MySQL and MariaDB.
type Dialect struct{}

// Name returns "mysql".
func (Dialect) Name() string { return "mysql" }

// NewScript splits the text of r at semicolons.
func (Dialect) NewScript(r io.Reader) sqlparse.Script { return &script{in: scriptio.NewReader(r)} }

// Parse parses statements separated by semicolons.
func (Dialect) Parse(text string, start sqlerr.Pos) ([]sqlparse.Statement, error) {
	translations, err := translate(text, start)
	if err != nil {
		return nil, err
	}
	var all []sqlparse.Statement
	for _, translation := range translations {
		statements, err := sqlparse.ParseGenerated(translation.text, translation.origin)
		if err != nil {
			return nil, err
		}
		for _, statement := range statements {
			translation.finish(statement)
		}
		all = append(all, statements...)
	}
	return all, nil
}

// translation is one MySQL statement as any number of PostgreSQL statements.
type translation struct {
	text    string
	origin  sqlerr.Pos
	replace bool // the INSERT stands for a REPLACE
}

// finish puts into the tree what PostgreSQL has no syntax for.
func (t translation) finish(statement sqlparse.Statement) {
	switch statement := statement.(type) {
	case *sqlparse.Explain:
		t.finish(statement.Statement)
	case *sqlparse.Insert:
		if conflict := statement.OnConflict; conflict != nil {
			conflict.Constraint, conflict.Replace = "", t.replace
		}
	case *sqlparse.CreateTable:
		for i := range statement.Columns {
			markAutoIncrement(&statement.Columns[i])
		}
	case *sqlparse.Alter:
		for _, action := range statement.Actions {
			markAutoIncrement(action.Column)
		}
	}
}

func markAutoIncrement(column *sqlparse.ColumnDef) {
	if column != nil && column.Identity != nil {
		column.Identity.AutoIncrement = true
	}
}

// bailout is the panic that unwinds translation at its first error.
type bailout struct{ err *sqlerr.Error }

func fail(err *sqlerr.Error) { panic(bailout{err}) }

// refuse ends translation at a construct that is not lowered. Its result lets a
// function end with it.
func refuse(format string, args ...any) string {
	panic(bailout{sqlerr.Unsupported(format, args...)})
}

func refuseIf(present bool, what string) {
	if present {
		refuse("%s", what)
	}
}

func translate(text string, start sqlerr.Pos) (translations []translation, err error) {
	origin := sqlerr.Pos{Line: max(start.Line, 1), Column: max(start.Column, 1)}
	defer func() {
		switch recovered := recover().(type) {
		case nil:
		case bailout:
			translations, err = nil, sqlerr.At(recovered.err, origin)
		default:
			// vitess's tree has many optional parts, and none may take the host down.
			translations, err = nil, sqlerr.At(sqlerr.New(sqlerr.Internal, "cannot lower the statement: %v", recovered), origin)
		}
	}()
	if len(text) > scriptio.MaxBytes {
		fail(scriptio.ErrTooManyBytes)
	}
	scanner := scanner{text: text, pos: origin}
	for !scanner.done() {
		tokens := scanner.statement()
		if len(tokens) == 0 {
			continue
		}
		origin = tokens[0].pos
		l := newLowering(tokens)
		lowered := l.statement(tokens)
		translations = append(translations, translation{text: lowered, origin: origin, replace: l.replace})
	}
	return translations, nil
}
