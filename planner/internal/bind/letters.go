package bind

import (
	"regexp"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/collation"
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

func (b *Binder) callUnderCollation(call *sqlparse.Call, s *scope) *sqlparse.Call {
	switch {
	case !builtin.ReadsUnicode(call.Name) || !b.hasCollationC(s, call.Args...):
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

func (b *Binder) operatorUnderCollation(e *sqlparse.Binary, s *scope) *sqlparse.Binary {
	switch op, ignoresCase := strings.CutSuffix(e.Op, "*"); {
	case !builtin.ReadsUnicode(e.Op) || !b.hasCollationC(s, e.Left, e.Right):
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
	fail(at, sqlerr.WithHint(err, `give the text COLLATE "default", and write [A-Za-z] where only ASCII letters are meant`))
}

func translated(place sqlparse.Place, x sqlparse.Expr, from, to string) *sqlparse.Call {
	args := []sqlparse.Expr{x}
	for _, letters := range []string{from, to} {
		args = append(args, &sqlparse.Literal{Place: place, Kind: sqlparse.StringLiteral, Text: letters})
	}
	return &sqlparse.Call{Place: place, BuiltIn: true, Name: "translate", Args: args}
}

// hasCollationC reports whether operands have that collation from a COLLATE or, if there is none, from a column.
func (b *Binder) hasCollationC(s *scope, operands ...sqlparse.Expr) bool {
	var named, namedC, inherited bool
	visit := func(part sqlparse.Expr) bool {
		switch part := part.(type) {
		case *sqlparse.Collate:
			named, namedC = true, namedC || collation.IsC(part.Collation)
		case *sqlparse.ColumnRef:
			inherited = inherited || slices.ContainsFunc(s.candidates(part), func(c column) bool { return b.Columns[c.id].ASCIILetters })
		case *sqlparse.Binary:
			return part.Op == "||"
		case *sqlparse.Call, *sqlparse.Cast, *sqlparse.Case:
			return true
		}
		return false
	}
	for _, operand := range operands {
		sqlparse.Walk(operand, visit)
	}
	return namedC || inherited && !named
}

// candidates returns the columns that a name may mean, without counting it as read.
func (s *scope) candidates(ref *sqlparse.ColumnRef) (found []column) {
	for level := s; level != nil && found == nil; level = level.parent {
		for _, it := range level.items {
			if ref.Table == "" || ref.Table == it.name {
				found = append(found, it.named(ref.Name)...)
			}
		}
	}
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
