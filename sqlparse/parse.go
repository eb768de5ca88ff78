package sqlparse

import "github.com/deltaloom/deltaloom/internal/sqlerr"

// Parse parses statements separated by semicolons. Empty ones are skipped.
func Parse(text string) ([]Statement, error) {
	return ParseAt(text, sqlerr.Pos{Line: 1, Column: 1})
}

// ParseAt is Parse for a text that begins at start in some larger script.
func ParseAt(text string, start sqlerr.Pos) ([]Statement, error) {
	start = sqlerr.Pos{Line: max(start.Line, 1), Column: max(start.Column, 1)}
	return run(lexer{text: text, place: Place(start)}, (*parser).statements)
}

// ParseGenerated is Parse for a text that the user never saw. Every node and
// error is placed at origin, where the text came from.
func ParseGenerated(text string, origin sqlerr.Pos) ([]Statement, error) {
	return run(lexer{text: text, place: Place(origin), placed: len(text)}, (*parser).statements)
}

// ParseExpr parses a text that is exactly one expression.
func ParseExpr(text string) (Expr, error) {
	return run(lexer{text: text, place: Place{Line: 1, Column: 1}}, (*parser).expr)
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

// run applies a grammar rule to the whole of a text.
func run[T any](text lexer, rule func(*parser) T) (result T, err error) {
	defer func() {
		switch recovered := recover().(type) {
		case nil:
		case bailout:
			err = recovered.err
		default:
			panic(recovered)
		}
	}()
	p := newParser(text)
	parsed := rule(p)
	if p.tok.kind != tokenEnd {
		p.unexpected()
	}
	return parsed, nil
}
