package pattern

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Compiled expressions are kept between batches, up to a count and a length.
const (
	cachedRegexps = 128
	longestCached = 4096
)

var cache = struct {
	sync.Mutex
	regexps map[[2]string]*Regexp
}{regexps: map[[2]string]*Regexp{}}

// CompileRegexp compiles one of PostgreSQL's regular expressions, with its flags
// other than g. What RE2 cannot match in linear time is refused by name.
func CompileRegexp(pattern, flags string) (*Regexp, error) {
	key := [2]string{pattern, flags}
	cache.Lock()
	compiled := cache.regexps[key]
	cache.Unlock()
	if compiled != nil {
		return compiled, nil
	}
	compiled, err := compileRegexp(pattern, flags)
	if err == nil && len(pattern) <= longestCached {
		cache.Lock()
		defer cache.Unlock()
		if len(cache.regexps) >= cachedRegexps {
			clear(cache.regexps)
		}
		cache.regexps[key] = compiled
	}
	return compiled, err
}

func invalidRegexp(reason any) error {
	return sqlerr.New(sqlerr.InvalidRegularExpression, "invalid regular expression: %v", reason)
}

func compileRegexp(pattern, flags string) (*Regexp, error) {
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
	translated, err := regexp.QuoteMeta(pattern), error(nil)
	if !literal {
		translated, err = translate(pattern, lines == "m")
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
func translate(pattern string, byLine bool) (string, error) {
	var out strings.Builder
	inClass := false
	for rest := pattern; rest != ""; {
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
