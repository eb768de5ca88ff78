// Package perlre matches regular expressions as MySQL does, which is Perl's way: the first alternative that
// matches wins, and words are made of the letters of all scripts. Matching takes linear time, so what needs
// more, such as back-references, is refused by name.
package perlre

import (
	"errors"
	"regexp/syntax"
	"strings"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Regexp is a compiled expression. It is safe for concurrent use.
type Regexp struct{ program *syntax.Prog }

// Compile reads a pattern.
func Compile(pattern string, ignoreCase bool) (*Regexp, error) {
	flags := syntax.Perl
	if ignoreCase {
		flags |= syntax.FoldCase
	}
	translated, err := translate(pattern)
	if err != nil {
		return nil, err
	}
	tree, err := syntax.Parse(translated, flags)
	if failure, ok := errors.AsType[*syntax.Error](err); ok {
		switch failure.Code {
		case syntax.ErrInvalidEscape, syntax.ErrInvalidPerlOp, syntax.ErrInvalidRepeatOp, syntax.ErrInvalidNamedCapture:
			return nil, unsupported(failure.Expr)
		}
		return nil, sqlerr.New(sqlerr.InvalidRegularExpression, "invalid regular expression: %s", failure.Code)
	}
	program, err := syntax.Compile(tree.Simplify())
	return &Regexp{program}, err
}

func unsupported(part string) error { return sqlerr.Unsupported("%.20s in a regular expression", part) }

const (
	wordMembers  = `\p{L}\p{N}_`
	spaceMembers = `\s\v\p{Z}\x85`
)

// classes has the members of those that package syntax limits to ASCII.
var classes = map[string]string{
	`\w`: wordMembers, `\d`: `\p{Nd}`, `\D`: `\P{Nd}`, `\s`: spaceMembers, `\h`: `\t\p{Zs}`, `\v`: `\n-\r\x85\x{2028}\x{2029}`,
	"[:alpha:]": `\p{L}`, "[:alnum:]": `\p{L}\p{N}`, "[:upper:]": `\p{Lu}`, "[:lower:]": `\p{Ll}`, "[:digit:]": `\p{Nd}`,
	"[:space:]": spaceMembers, "[:blank:]": `\t\p{Zs}`, "[:word:]": wordMembers, "[:punct:]": `[:punct:]\p{P}`,
	"[:cntrl:]": `\p{Cc}`, "[:graph:]": `\p{L}\p{M}\p{N}\p{P}\p{S}`, "[:print:]": `\p{L}\p{M}\p{N}\p{P}\p{S}\p{Zs}`,
}

var outsideBrackets = map[string]string{`\W`: "[^" + wordMembers + "]", `\S`: "[^" + spaceMembers + "]", `\Z`: "(?-m:$)"}

func translate(pattern string) (string, error) {
	var out strings.Builder
	inBrackets := false
	for pattern != "" {
		piece := nextPiece(pattern, inBrackets)
		pattern = pattern[len(piece):]
		members, isClass := classes[piece]
		switch {
		case piece == `\z`, piece == "[:<:]", piece == "[:>:]", piece == `\W` && inBrackets:
			return "", unsupported(piece)
		case isClass && inBrackets:
			piece = members
		case isClass:
			piece = "[" + members + "]"
		case inBrackets:
			inBrackets = piece != "]"
		case outsideBrackets[piece] != "":
			piece = outsideBrackets[piece]
		default:
			inBrackets = piece[0] == '['
		}
		out.WriteString(piece)
	}
	return out.String(), nil
}

// nextPiece returns an escape, quoted text, a class's name, the start of brackets, or a byte.
func nextPiece(pattern string, inBrackets bool) string {
	through := func(end string) string {
		_, after, _ := strings.Cut(pattern[2:], end)
		return pattern[:len(pattern)-len(after)]
	}
	switch {
	case strings.HasPrefix(pattern, `\Q`):
		return through(`\E`)
	case pattern[0] == '\\':
		return pattern[:min(2, len(pattern))]
	case inBrackets && strings.HasPrefix(pattern, "[:") && strings.Contains(pattern[2:], ":]"):
		return through(":]")
	case !inBrackets && pattern[0] == '[':
		// A bracket that comes first is a member.
		after := strings.TrimPrefix(strings.TrimPrefix(pattern[1:], "^"), "]")
		return pattern[:len(pattern)-len(after)]
	}
	return pattern[:1]
}
