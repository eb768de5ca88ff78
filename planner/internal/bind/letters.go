package bind

import (
	"regexp"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/expr/builtin"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// Under COLLATE "C" only ASCII letters have cases. The functions know all letters,
// so a call with such an argument is spelled with translate, or else refused.

const (
	lowerLetters = "abcdefghijklmnopqrstuvwxyz"
	upperLetters = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
)

// asksAboutLetters finds a class, a word boundary or the option i in a regular expression or its flags.
var asksAboutLetters = regexp.MustCompile(`\\[wWsSmMyY]|\[:|^(\(\?)?[bceg-imnpqstwx]*i[bceg-imnpqstwx]*(\)|$)`)

func callUnderCollation(call *sqlparse.Call) *sqlparse.Call {
	switch {
	case !builtin.ReadsUnicode(call.Name) || !slices.ContainsFunc(call.Args, hasCollationC):
	case call.Name == "lower" && len(call.Args) == 1:
		return translated(call.Place, call.Args[0], upperLetters, lowerLetters)
	case call.Name == "upper" && len(call.Args) == 1:
		return translated(call.Place, call.Args[0], lowerLetters, upperLetters)
	case call.Name == "initcap", call.Name != "substring" && slices.ContainsFunc(call.Args[1:], mayAskAboutLetters),
		len(call.Args) == 2 && isLiteralAboutLetters(call.Args[1]):
		refuseCollationC(call, call.Name)
	}
	return call
}

func operatorUnderCollation(e *sqlparse.Binary) *sqlparse.Binary {
	switch op, ignoresCase := strings.CutSuffix(e.Op, "*"); {
	case !builtin.ReadsUnicode(e.Op) || !hasCollationC(e.Left) && !hasCollationC(e.Right):
	case strings.HasSuffix(op, sqlparse.OpLike):
		left, right := translated(e.Place, e.Left, upperLetters, lowerLetters), translated(e.Place, e.Right, upperLetters, lowerLetters)
		return &sqlparse.Binary{Place: e.Place, Op: op, Left: left, Right: right}
	case ignoresCase || mayAskAboutLetters(e.Right):
		refuseCollationC(e, "a regular expression")
	}
	return e
}

func refuseCollationC(at sqlparse.Node, what string) {
	err := sqlerr.Unsupported(`%s that may depend on letters, under COLLATE "C",`, what)
	fail(at, sqlerr.WithHint(err, "leave COLLATE out, and write [A-Za-z] where only ASCII letters are meant"))
}

func translated(place sqlparse.Place, x sqlparse.Expr, from, to string) *sqlparse.Call {
	args := []sqlparse.Expr{x}
	for _, letters := range []string{from, to} {
		args = append(args, &sqlparse.Literal{Place: place, Kind: sqlparse.StringLiteral, Text: letters})
	}
	return &sqlparse.Call{Place: place, BuiltIn: true, Name: "translate", Args: args}
}

func hasCollationC(e sqlparse.Expr) (found bool) {
	sqlparse.Walk(e, func(part sqlparse.Expr) bool {
		switch part := part.(type) {
		case *sqlparse.Collate:
			found = found || slices.Contains([]string{"C", "POSIX", "ucs_basic"}, part.Collation)
		case *sqlparse.Binary:
			return part.Op == "||"
		case *sqlparse.Call, *sqlparse.Cast, *sqlparse.Case:
			return true
		}
		return false
	})
	return found
}

func isLiteralAboutLetters(e sqlparse.Expr) (found bool) {
	sqlparse.Walk(e, func(part sqlparse.Expr) bool {
		literal, ok := part.(*sqlparse.Literal)
		found = found || ok && asksAboutLetters.MatchString(literal.Text)
		return true
	})
	return found
}

func mayAskAboutLetters(e sqlparse.Expr) bool {
	if collated, ok := e.(*sqlparse.Collate); ok {
		e = collated.X
	}
	_, isLiteral := e.(*sqlparse.Literal)
	return !isLiteral || isLiteralAboutLetters(e)
}
