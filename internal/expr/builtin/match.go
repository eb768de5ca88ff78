package builtin

import (
	"strings"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr/pattern"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// maxMatches bounds the memory that listing the matches in one value takes.
const maxMatches = 4 << 20

func (c catalog) addMatching() {
	for _, not := range []string{"", "!"} {
		for star, flags := range map[string]string{"": "", "*": "i"} {
			c.kernel(not+"~~"+star+"(text, text) bool", 0, like(flags == "i", not != ""))
			c.fallible(not+"~"+star+"(text, text) bool", func(r *row) error {
				re, err := r.regexp(flags)
				if err != nil {
					return err
				}
				found, err := re.Match(r.text(0), &r.Effort)
				return r.tryWord(bit(found == (not == "")), err)
			})
		}
	}
	c.fallible("like_escape(text, text) text", func(r *row) error { return r.tryText(pattern.LikeEscape(r.text(0), r.text(1))) })
	c.fallible("similar_to_escape(text, text?) text", func(r *row) error {
		return r.tryText(pattern.SimilarToRegexp(r.text(0), r.textOr(1, `\`)))
	})
	c.fallible("regexp_like(text, text, text?) bool", func(r *row) error {
		found, err := r.matches(r.text(0), r.textOr(2, ""), 1)
		return r.tryWord(int64(len(found)), err)
	})
	c.fallible("regexp_match(text, text, text?) text[]", func(r *row) error {
		found, err := r.matches(r.text(0), r.textOr(2, ""), 1)
		if len(found) == 0 {
			return r.nullOr(err)
		}
		return r.putElements(groups(r.text(0), found[0]))
	})
	c.fallible("substring(text, text) text", func(r *row) error {
		found, err := r.matches(r.text(0), "", 1)
		if len(found) == 0 {
			return r.nullOr(err)
		}
		return r.putValue(groups(r.text(0), found[0]), 0)
	})
	c.fallible("regexp_instr(text, text, int4?, int4?, int4?, text?) int4", regexpInstr)
	c.fallible("regexp_replace(text, text, text, text?) text", regexpReplace)
	c.fallible("regexp_count(text, text, int4?, text?) int4", func(r *row) error {
		_, found, err := r.matchesFrom(r.intOr(2, 1), r.textOr(3, ""), maxMatches)
		return r.tryWord(int64(len(found)), err)
	})
	c.fallible("regexp_substr(text, text, int4?, int4?, text?, int4?) text", regexpSubstr)
	c.fallible("regexp_split_to_array(text, text, text?) text[]", func(r *row) error { return r.tryElements(regexpSplit(r)) })
	c.set("regexp_split_to_table(text, text, text?) text", 0, func(x *expansion) error {
		parts, err := regexpSplit(&x.row)
		if err != nil {
			return err
		}
		return x.addAll(parts)
	})
	c.set("regexp_matches(text, text, text?) text[]", 0, regexpMatches)
}

func (r *row) nullOr(err error) error {
	r.out.SetNull(r.i)
	return err
}

func (r *row) tryElements(elements *vector.Vector, err error) error {
	if err != nil {
		return err
	}
	return r.putElements(elements)
}

func like(ignoreCase, negated bool) Kernel {
	return func(c *Call) (*vector.Vector, error) {
		var fold func(string) string
		if ignoreCase && c.Predates(SecondRevision) {
			fold = asciiFold
		} else if ignoreCase {
			fold = pattern.Lower
		}
		compile := func(text string) (*pattern.Like, error) { return pattern.CompileLike(text, fold) }
		texts, patterns := c.Args[0], c.Args[1]
		if constant, err := compile(patterns.Text(0)); err == nil && patterns.Len() == 1 && !c.hasLarge {
			out := vector.New(c.Type, c.Len)
			for i := range out.Words {
				found, err := constant.Match(texts.Text(i), &c.Effort)
				if err != nil {
					return nil, err
				}
				out.Words[i] = bit(found != negated)
			}
			return withNulls(c, out), nil
		}
		return eachRow(c, true, func(r *row) error {
			compiled, err := prepared(r, r.text(1), compile)
			if err != nil {
				return err
			}
			found, err := compiled.Match(r.text(0), &r.Effort)
			return r.tryWord(bit(found != negated), err)
		})
	}
}

// regexp compiles the second argument.
func (r *row) regexp(flags string) (*pattern.Regexp, error) {
	if flags != r.memoFlags {
		r.memo, r.memoFlags = nil, flags
	}
	return prepared(r, r.text(1), func(text string) (*pattern.Regexp, error) {
		// A short pattern can take long to compile, as (a{1000}) does.
		if err := r.Effort.Check(); err != nil {
			return nil, err
		}
		return pattern.CompileRegexp(strings.Clone(text), strings.Clone(flags))
	})
}

// matches returns the bounds of up to limit matches in text, and of their groups.
func (r *row) matches(text, flags string, limit int) ([][]int, error) {
	re, err := r.regexp(flags)
	if err != nil {
		return nil, err
	}
	found, err := re.Find(text, limit, &r.Effort)
	if len(found) >= maxMatches {
		return nil, errValueTooLarge
	}
	return found, err
}

// firstOrAll is matches for the functions that take the flag g.
func (r *row) firstOrAll(flags string) ([][]int, error) {
	if strings.Contains(flags, "g") {
		return r.matches(r.text(0), strings.ReplaceAll(flags, "g", ""), maxMatches)
	}
	return r.matches(r.text(0), flags, 1)
}

func (r *row) matchesFrom(start int, flags string, limit int) (text string, found [][]int, err error) {
	if start < 1 {
		return "", nil, invalidParameter(`invalid value for parameter "start": %d`, start)
	}
	if start > r.firstLength()+1 {
		return "", nil, nil
	}
	if re, err := r.regexp(flags); err == nil && start > 1 && re.LooksBack() {
		return "", nil, sqlerr.Unsupported(`a start position with a regular expression that has ^ or \y`)
	}
	text = r.text(0)[r.firstOffset(start-1):]
	found, err = r.matches(text, flags, min(limit, maxMatches))
	return text, found, err
}

// groups returns what a match's groups captured, or the whole match if it has none.
func groups(text string, bounds []int) *vector.Vector {
	if len(bounds) > 2 {
		bounds = bounds[2:]
	}
	captured := vector.New(vector.Text.Type(), 0)
	for ; len(bounds) > 0; bounds = bounds[2:] {
		if bounds[0] < 0 {
			captured.AppendNull()
		} else {
			captured.AppendText(text[bounds[0]:bounds[1]])
		}
	}
	return captured
}

func regexpMatches(x *expansion) error {
	found, err := x.firstOrAll(x.textOr(2, ""))
	for i := 0; i < len(found) && err == nil; i++ {
		x.cols[0].AppendElements(groups(x.text(0), found[i]))
		err = x.added()
	}
	return err
}

func regexpSubstr(r *row) error {
	n, group := r.intOr(3, 1), r.intOr(5, 0)
	if n < 1 || group < 0 {
		return invalidParameter("regexp_substr: n must be positive, and subexpr must not be negative")
	}
	text, found, err := r.matchesFrom(r.intOr(2, 1), r.textOr(4, ""), n)
	if n > len(found) {
		return r.nullOr(err)
	}
	bounds := found[n-1]
	if len(bounds) == 2 && group == 1 {
		group = 0
	}
	if 2*group >= len(bounds) || bounds[2*group] < 0 {
		return r.putNull()
	}
	return r.putText(text[bounds[2*group]:bounds[2*group+1]])
}

func regexpInstr(r *row) error {
	start, n, end := r.intOr(2, 1), r.intOr(3, 1), r.intOr(4, 0)
	if n < 1 || end < 0 || end > 1 {
		return invalidParameter("regexp_instr: n must be positive, and endoption must be 0 or 1")
	}
	text, found, err := r.matchesFrom(start, r.textOr(5, ""), n)
	if n > len(found) {
		return err
	}
	return r.putInt(start + r.length(text[:found[n-1][end]]))
}

func regexpReplace(r *row) error {
	found, err := r.firstOrAll(r.textOr(3, ""))
	text, data, done := r.text(0), r.out.Data, 0
	for _, bounds := range found {
		data, done = append(data, text[done:bounds[0]]...), bounds[1]
		for template := r.text(2); template != "" && !r.tooLarge(data); {
			var piece string
			piece, template = cutReplacement(template, text, bounds)
			data = append(data, piece...)
		}
		if err := r.Effort.Spend(len(r.text(2))); err != nil {
			return err
		}
	}
	return r.tryAppended(append(data, text[done:]...), err)
}

// cutReplacement returns what the start of template stands for, given a match in text.
func cutReplacement(template, text string, bounds []int) (piece, rest string) {
	if template[0] != '\\' || len(template) == 1 {
		return template[:1], template[1:]
	}
	group := 0
	switch c := template[1]; {
	case c == '\\':
		return `\`, template[2:]
	case c >= '1' && c <= '9':
		group = int(c - '0')
	case c != '&':
		return `\`, template[1:]
	}
	if 2*group < len(bounds) && bounds[2*group] >= 0 {
		piece = text[bounds[2*group]:bounds[2*group+1]]
	}
	return piece, template[2:]
}

// regexpSplit ignores an empty match at either end or just after another match.
func regexpSplit(r *row) (*vector.Vector, error) {
	text, parts, done := r.text(0), vector.New(vector.Text.Type(), 0), 0
	found, err := r.matches(text, r.textOr(2, ""), maxMatches)
	for _, bounds := range found {
		if bounds[0] < len(text) && bounds[1] > done {
			parts.AppendText(text[done:bounds[0]])
			done = bounds[1]
		}
	}
	parts.AppendText(text[done:])
	return parts, err
}
