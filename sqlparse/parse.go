package sqlparse

import "github.com/deltaloom/deltaloom/internal/sqlerr"

// Parse parses statements separated by semicolons. Empty ones are skipped.
func Parse(text string) ([]Statement, error) {
	return ParseAt(text, sqlerr.Pos{Line: 1, Column: 1})
}

// ParseAt is Parse for a text that begins at start in some larger script.
func ParseAt(text string, start sqlerr.Pos) ([]Statement, error) {
	return run(text, start, (*parser).statements)
}

// ParseExpr parses a text that is exactly one expression.
func ParseExpr(text string) (Expr, error) {
	return run(text, sqlerr.Pos{Line: 1, Column: 1}, (*parser).expr)
}

// bailout is the panic that unwinds the parser at its first error.
type bailout struct{ err *sqlerr.Error }

// fail ends parsing with err, placed at place.
func fail(place Place, err *sqlerr.Error) {
	panic(bailout{sqlerr.At(err, place.Pos())})
}

// failSyntax ends parsing with a syntax error of its own wording.
func failSyntax(place Place, format string, args ...any) {
	fail(place, sqlerr.New(sqlerr.SyntaxError, format, args...))
}

// run applies a grammar rule to the whole of text.
func run[T any](text string, start sqlerr.Pos, rule func(*parser) T) (result T, err error) {
	defer func() {
		switch recovered := recover().(type) {
		case nil:
		case bailout:
			err = recovered.err
		default:
			panic(recovered)
		}
	}()
	p := newParser(text, Place{Line: max(start.Line, 1), Column: max(start.Column, 1)})
	parsed := rule(p)
	if p.tok.kind != tokenEnd {
		p.unexpected()
	}
	return parsed, nil
}
