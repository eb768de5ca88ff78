package mysql

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	vt "github.com/dolthub/vitess/go/vt/sqlparser"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// vitess recurses over its tree with no limit, and a stack overflow cannot be
// recovered from. These bound the tree before it is built.
const (
	maxParentheses = 150
	maxChainTokens = 40_000
	maxUnions      = 2_000 // vitess takes time quadratic in these
)

// checkSize fails unless the tree of ts is sure to be shallow. A node needs a
// token, and only set operators and joins build on what stands before a comma.
func checkSize(ts tokens) {
	type group struct{ run, tallestChild, height int }
	open := []group{{}}
	links := 0
	for _, t := range ts {
		top := &open[len(open)-1]
		switch {
		case t.is(","):
			top.run, top.tallestChild = 0, 0
		case t.is("("):
			open = append(open, group{})
		case t.is(")") && len(open) > 1:
			height := top.height
			open = open[:len(open)-1]
			top = &open[len(open)-1]
			top.tallestChild = max(top.tallestChild, height+1)
		case t.kind == wordToken && t.is("union", "intersect", "except", "join", "straight_join"):
			links++
		default:
			top.run++
		}
		top.height = max(top.height, top.run+top.tallestChild)
		if len(open) > maxParentheses || top.height > maxChainTokens || links > maxUnions {
			fail(sqlerr.At(tooComplex(), t.pos))
		}
	}
}

func tooComplex() *sqlerr.Error {
	return sqlerr.New(sqlerr.StatementTooComplex, "statement is nested or chained too deeply")
}

// mend writes tokens so that vitess reads them as MySQL does. It also returns
// where each token ends in the text.
func mend(ts tokens) (string, []int) {
	var text strings.Builder
	ends := make([]int, len(ts))
	var previous token
	for i, t := range ts {
		if t.spaced && i > 0 || needsGap(previous, t) {
			text.WriteByte(' ')
		}
		switch {
		case t.kind == stringToken && previous.is("date", "time", "timestamp"):
			// vitess would drop the type.
			fmt.Fprintf(&text, "%s(%s)", previous.text, mendString(t))
		case t.kind == stringToken:
			text.WriteString(mendString(t))
		case t.kind != wordToken:
			text.WriteString(t.text)
		case ts.at(i+1).kind == stringToken && (t.is("date", "time", "timestamp") || t.is("n") && !ts[i+1].spaced):
		case strings.ContainsFunc(t.text, func(r rune) bool { return r == '$' || r >= utf8.RuneSelf }):
			text.WriteString("`" + t.text + "`")
		default:
			text.WriteString(t.text)
		}
		ends[i], previous = text.Len(), t
	}
	return text.String(), ends
}

// needsGap reports whether vitess takes two adjacent tokens for a comment, or
// panics on them, as on a string right after SELECT.
func needsGap(previous, next token) bool {
	return previous.is("-", "/") && next.text == previous.text || previous.is("select")
}

var stringEscaper = strings.NewReplacer(`\`, `\\`, `'`, `''`, "\x00", `\0`)

// mendString keeps the backslash of \% and \_, which vitess would drop.
func mendString(t token) string {
	if !strings.ContainsAny(t.text, "\\\x00") {
		return t.text
	}
	return "'" + stringEscaper.Replace(t.value()) + "'"
}

func parseWithVitess(ts tokens) vt.Statement {
	checkSize(ts)
	ts = disguise(ts)
	text, ends := mend(ts)
	statement, err := parseRecovering(text)
	if err != nil {
		fail(syntaxError(err, ts, ends))
	}
	return statement
}

func parseRecovering(text string) (statement vt.Statement, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("the statement cannot be read as MySQL")
		}
	}()
	return vt.Parse(text)
}

var errorPosition = regexp.MustCompile(`(?s)^(.*?) at position (\d+)`)

// commonKeywords are what a syntax error may suggest, as vitess does not say
// what it expected.
var commonKeywords = strings.Fields(`ALTER BETWEEN CREATE DEFAULT DELETE DISTINCT DUPLICATE DYNAMIC FROM GROUP
	HAVING INSERT LIMIT MATERIALIZED ORDER PRIMARY REFRESH REPLACE SELECT TABLE UNION UPDATE VALUES WHERE`)

// syntaxError places an error of vitess at the token that it had just read.
func syntaxError(err error, ts tokens, ends []int) *sqlerr.Error {
	match := errorPosition.FindStringSubmatch(err.Error())
	if match == nil {
		return sqlerr.New(sqlerr.SyntaxError, "%s", err.Error())
	}
	position, _ := strconv.Atoi(match[2])
	// It counts from 1, and has looked one byte past the token.
	i, _ := slices.BinarySearch(ends, position-1)
	i = min(i, len(ts)-1)
	failure := sqlerr.New(sqlerr.SyntaxError, "%s at or near %.60q", match[1], ts[i].text)
	for _, t := range ts[max(i-1, 0) : i+1] {
		if failure.Hint == "" && t.kind == wordToken && len(t.text) > 3 && !t.is(commonKeywords...) {
			failure = sqlerr.Suggest(failure, t.text, commonKeywords)
		}
	}
	return sqlerr.At(failure, ts[i].pos)
}
