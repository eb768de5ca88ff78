package mysql

import (
	"strings"

	vt "github.com/dolthub/vitess/go/vt/sqlparser"
)

// disguise rewrites the syntax that vitess lacks into some that it has:
//
//	YEAR(4)                  YEAR
//	GROUP BY a WITH ROLLUP   GROUP BY a, `ROLLUP `
//	x > ALL (query)          x > `ALL ` + (query)
//	INTERVAL x DAY_HOUR      INTERVAL x `DAY_HOUR`
//	TRY_CAST(x AS type)      `TRY_CAST `(CAST(x AS type))
//
// No name in MySQL ends in a space, so these markers are no user's column.
func disguise(ts tokens) tokens {
	disguised := make(tokens, 0, len(ts))
	doubled := map[int]bool{}
	for i := 0; i < len(ts); i++ {
		switch t := ts[i]; {
		case doubled[i]:
			disguised = append(disguised, t, t)
		case t.kind != wordToken:
			disguised = append(disguised, t)
		case ts[i:].startWith("year ( 4 )") && ts.startWith("create", "alter"):
			disguised = append(disguised, t)
			i += 3
		case ts[i:].startWith("with rollup") && !ts.at(i+2).is("as", "("):
			disguised = append(disguised, token{text: ",", pos: t.pos}, marker(ts[i+1]))
			i++
		case t.is("any", "some", "all") && i > 0 && ts[i-1].is("=", "<", ">") && ts.at(i+1).is("("):
			disguised = append(disguised, marker(t), token{text: "+", pos: t.pos})
		case t.is(compoundUnits...) && i > 0 && !ts[i-1].is("(", "."):
			disguised = append(disguised, token{kind: quotedNameToken, spaced: true, text: "`" + t.text + "`", pos: t.pos})
		case ts[i:].startWith("try_cast ("):
			disguised = append(disguised, t)
			if end := tryCastEnd(ts[i:]); end > 0 {
				disguised[len(disguised)-1] = marker(t)
				disguised = append(disguised, ts[i+1], token{kind: wordToken, text: "CAST", pos: t.pos})
				doubled[i+end] = true
			}
		default:
			disguised = append(disguised, t)
		}
	}
	return disguised
}

const tryCastMarker = "TRY_CAST "

// tryCastEnd returns the place of the parenthesis that ends the call which ts starts with, or 0 if that has no AS.
func tryCastEnd(ts tokens) int {
	depth, hasType := 0, false
	for i, t := range ts {
		switch {
		case t.is("("):
			depth++
		case t.is("as") && depth == 1:
			hasType = true
		case t.is(")") && depth > 1:
			depth--
		case t.is(")") && hasType:
			return i
		case t.is(")"):
			return 0
		}
	}
	return 0
}

func marker(keyword token) token {
	return token{kind: quotedNameToken, spaced: true, text: "`" + strings.ToUpper(keyword.text) + " `", pos: keyword.pos}
}

// markedKeyword returns the keyword that e stands for, or "" if it is no marker.
func markedKeyword(e vt.Expr) string {
	if column, ok := e.(*vt.ColName); ok {
		switch keyword, _ := strings.CutSuffix(column.Name.String(), " "); keyword {
		case "ROLLUP", "ANY", "SOME", "ALL":
			return when(keyword != column.Name.String(), keyword)
		}
	}
	return ""
}
