// Package revision1 matches regular expressions as the first revision of the functions did, with Go's
// matcher. It serves what was stored under that revision and keeps its meaning, so its answers must not change.
package revision1

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/internal/expr/pattern"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// SimilarToRegexp ends a bracket expression at its first ].
func SimilarToRegexp(similar, escape string) (string, error) {
	isInside := false
	return pattern.RewriteSimilar(similar, escape, func(c rune, isEscaped bool) bool {
		if !isEscaped && (c == '[' || c == ']') {
			isInside = c == '['
		}
		return isInside
	})
}

func invalidRegexp(reason any) error {
	return sqlerr.New(sqlerr.InvalidRegularExpression, "invalid regular expression: %v", reason)
}

// CompileRegexp compiles a regular expression, with its flags other than g.
func CompileRegexp(source, flags string) (*Regexp, error) {
	ignoreCase, lines, literal := "", "s", false
	for _, flag := range flags {
		switch flag {
		case 'i':
			ignoreCase = "i"
		case 'c':
			ignoreCase = ""
		case 'n', 'm':
			lines = "m"
		case 's':
			lines = "s"
		case 'w':
			lines = "ms"
		case 'q':
			literal = true
		case 't':
		case 'b', 'e', 'p', 'x':
			return nil, sqlerr.Unsupported("the regular expression option %q", string(flag))
		default:
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "invalid regular expression option: %q", string(flag))
		}
	}
	translated, err := regexp.QuoteMeta(source), error(nil)
	if !literal {
		translated, err = translate(source, lines == "m")
	}
	if err != nil {
		return nil, err
	}
	translated = "(?" + ignoreCase + lines + ")" + translated
	tree, err := syntax.Parse(translated, syntax.Perl)
	if err != nil {
		return nil, invalidRegexp(err)
	}
	return newRegexp(tree, translated)
}

func has(tree *syntax.Regexp, test func(*syntax.Regexp) bool) bool {
	return test(tree) || slices.ContainsFunc(tree.Sub, func(sub *syntax.Regexp) bool { return has(sub, test) })
}

func isLazy(node *syntax.Regexp) bool { return node.Flags&syntax.NonGreedy != 0 }

func isAnchor(node *syntax.Regexp) bool {
	return slices.Contains([]syntax.Op{syntax.OpBeginText, syntax.OpBeginLine, syntax.OpWordBoundary, syntax.OpNoWordBoundary}, node.Op)
}

// respelled has RE2's spelling of the escapes that PostgreSQL reads differently.
var respelled = map[byte]string{
	'y': `\b`, 'Y': `\B`, 'Z': `\z`, 'b': `\x08`, 'B': `\\`, 'e': `\x1b`,
}

// translate rewrites a pattern in RE2's syntax.
func translate(source string, byLine bool) (string, error) {
	var out strings.Builder
	inClass := false
	for rest := source; rest != ""; {
		piece, size := rest[:1], 1
		switch c := rest[0]; {
		case c == '\\':
			var err error
			if piece, size, err = translateEscape(rest); err != nil {
				return "", err
			}
		case inClass && strings.HasPrefix(rest, "[:") && strings.Contains(rest, ":]"):
			size = strings.Index(rest, ":]") + 2
			piece = rest[:size]
		case inClass:
			inClass = c != ']'
		case c == '[':
			inClass = true
			if strings.HasPrefix(rest, "[^") {
				if piece, size = "[^", 2; byLine && !strings.HasPrefix(rest, "[^-") {
					piece += `\n`
				}
			}
			if strings.HasPrefix(rest[size:], "]") {
				piece, size = piece+`\]`, size+1
			}
		case strings.HasPrefix(rest, "(?") && strings.IndexAny(rest[2:], "=!<") == 0:
			return "", sqlerr.Unsupported("lookahead or lookbehind in a regular expression")
		}
		out.WriteString(piece)
		rest = rest[size:]
	}
	return out.String(), nil
}

func translateEscape(text string) (piece string, size int, err error) {
	if len(text) < 2 {
		return "", 0, invalidRegexp(`invalid escape \ sequence`)
	}
	switch c := text[1]; {
	case c >= '1' && c <= '9':
		return "", 0, sqlerr.Unsupported("a back-reference in a regular expression")
	case c == 'm' || c == 'M':
		return "", 0, sqlerr.WithHint(sqlerr.Unsupported("%s in a regular expression", text[:2]), `use \y`)
	case c == 'u' && len(text) >= 6:
		return `\x{` + text[2:6] + `}`, 6, nil
	case c == 'U' && len(text) >= 10:
		return `\x{` + text[2:10] + `}`, 10, nil
	case respelled[c] != "":
		return respelled[c], 2, nil
	case c >= 0x80:
		return "", 1, nil
	case strings.IndexByte("pPQEz", c) >= 0:
		return "", 0, invalidRegexp(`invalid escape \ sequence`)
	}
	return text[:2], 2, nil
}
