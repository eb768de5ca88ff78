package sqlparse

import (
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// unexpected fails at tok.
func (p *parser) unexpected() { p.unexpectedWanting("") }

// unexpectedName fails at tok, where a name was due.
func (p *parser) unexpectedName() {
	if p.tok.kind == tokenWord {
		fail(p.tok.place, sqlerr.WithHint(p.syntaxError(),
			"%s is a reserved word: put it in double quotes to use it as a name", strings.ToUpper(p.tok.text)))
	}
	p.unexpectedWanting("a name")
}

// unexpectedWanting fails at tok, with a guess at a misspelt keyword or else
// with what was wanted, if that is not empty.
func (p *parser) unexpectedWanting(wanted string) {
	err := p.syntaxError()
	// A misspelt keyword often passes for an alias, so that the token after it fails.
	if keyword := nearestKeyword(&p.tok, p.tried); keyword != "" {
		err = sqlerr.WithHint(err, "did you mean %q?", keyword)
	} else if keyword := nearestKeyword(&p.previous, p.triedBefore); keyword != "" {
		err = sqlerr.WithHint(err, "did you mean %q instead of %s?", keyword, p.spelling(&p.previous))
	} else if wanted != "" {
		err = sqlerr.WithHint(err, "expected %s", wanted)
	}
	fail(p.tok.place, err)
}

func (p *parser) syntaxError() *sqlerr.Error {
	if p.tok.kind == tokenEnd {
		return sqlerr.New(sqlerr.SyntaxError, "syntax error at end of input")
	}
	return sqlerr.New(sqlerr.SyntaxError, "syntax error at or near %s", p.spelling(&p.tok))
}

func (p *parser) spelling(t *token) string { return excerpt(p.lexer.text[t.start:t.end]) }

// excerpt quotes text for a message, shortened if it is long.
func excerpt(text string) string {
	const longest = 60
	if len(text) > longest {
		text = truncate(text, longest) + "..."
	}
	return `"` + text + `"`
}

func describeKeys(keys []string) string {
	described := make([]string, len(keys))
	for i, key := range keys {
		if described[i] = strings.ToUpper(key); !isWordStart(key[0]) {
			described[i] = `"` + key + `"`
		}
	}
	return strings.Join(described, " or ")
}

// nearestKeyword returns the keyword that t probably misspells, in capitals.
// It is stricter than sqlerr.Suggest, as most short names are near some keyword.
func nearestKeyword(t *token, keywords []string) string {
	if t.kind != tokenWord || t.restriction != 0 || len(t.text) < 3 {
		return ""
	}
	best, bestDistance := "", 2
	if len(t.text) > 6 {
		bestDistance = 3
	}
	for _, keyword := range keywords {
		if keyword == t.text {
			return ""
		}
		distance := levenshtein.ComputeDistance(t.text, keyword)
		if swapsNeighbours(t.text, keyword) {
			distance = 0
		}
		if distance < bestDistance {
			best, bestDistance = keyword, distance
		}
	}
	return strings.ToUpper(best)
}

// swapsNeighbours reports whether two different words differ only by the order
// of two adjacent letters.
func swapsNeighbours(a, b string) bool {
	if len(a) != len(b) {
		return false
	}
	for i := range len(a) - 1 {
		if a[i] != b[i] {
			return a[i] == b[i+1] && a[i+1] == b[i] && a[i+2:] == b[i+2:]
		}
	}
	return false
}
