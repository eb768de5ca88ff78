package builtin

import (
	"strings"
	"sync"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr/pattern"
	"github.com/deltaloom/deltaloom/internal/expr/pattern/revision1"
	"github.com/deltaloom/deltaloom/internal/support/effort"
)

// maxMatches bounds the memory that listing the matches in one value takes.
const maxMatches = 4 << 20

func (c catalog) addRegexps() {
	for name, flags := range map[string]string{"~": "", "~*": "i"} {
		c.fallible(name+"(text, text) bool", func(r *row) error { return r.putWhetherMatches(flags, true) })
		c.fallible("!"+name+"(text, text) bool", func(r *row) error { return r.putWhetherMatches(flags, false) })
	}
	c.fallible("regexp_like(text, text, text?) bool", func(r *row) error { return r.putWhetherMatches(r.textOr(2, ""), true) })
	c.fallible("similar_to_escape(text, text?) text", func(r *row) error {
		if r.Predates(SecondRevision) {
			return r.tryText(revision1.SimilarToRegexp(r.text(0), r.textOr(1, `\`)))
		}
		return r.tryText(pattern.SimilarToRegexp(r.text(0), r.textOr(1, `\`)))
	})
	c.fallible("regexp_match(text, text, text?) text[]", func(r *row) error {
		found, err := r.matches(r.textOr(2, ""), pattern.Search{Limit: 1, Groups: true})
		if len(found) == 0 {
			return r.nullOr(err)
		}
		return r.putElements(groups(r.text(0), found[0]))
	})
	c.slicing("substring(text, text) text", 0, func(r *row) error {
		found, err := r.matches("", pattern.Search{Limit: 1, Groups: true})
		if len(found) == 0 {
			return r.nullOr(err)
		}
		return r.putBounds(groupBounds(found[0], 1))
	})
	c.slicing("regexp_substr(text, text, int4?, int4?, text?, int4?) text", 0, func(r *row) error {
		bounds, err := r.nthMatch(r.textOr(4, ""), r.intOr(5, 0))
		if err != nil {
			return err
		}
		return r.putBounds(bounds)
	})
	c.fallible("regexp_instr(text, text, int4?, int4?, int4?, text?, int4?) int4", regexpInstr)
	c.fallible("regexp_count(text, text, int4?, text?) int4", func(r *row) error {
		found, err := r.matchesFrom(r.intOr(2, 1), r.textOr(3, ""), pattern.Search{Limit: maxMatches})
		return r.tryWord(int64(len(found)), err)
	})
	c.fallible("regexp_replace(text, text, text, text?) text", func(r *row) error { return r.replaceMatches(1, nil, r.textOr(3, "")) })
	c.fallible("regexp_replace(text, text, text, int4) text", func(r *row) error { return r.replaceMatches(r.int(3), nil, "") })
	c.fallible("regexp_replace(text, text, text, int4, int4, text?) text", func(r *row) error {
		return r.replaceMatches(r.int(3), new(r.int(4)), r.textOr(5, ""))
	})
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

// compiledRegexp is today's, or that of the first revision.
type compiledRegexp interface {
	Match(text string, meter *effort.Meter) (bool, error)
	Find(text string, search pattern.Search, meter *effort.Meter) ([][]int, error)
}

type regexpSource struct {
	pattern, flags  string
	isFirstRevision bool
}

// Compiled expressions are kept between batches, up to a count and a length.
const (
	cachedRegexps = 128
	longestCached = 4096
)

var regexpCache = struct {
	sync.Mutex
	compiled map[regexpSource]compiledRegexp
}{compiled: map[regexpSource]compiledRegexp{}}

func (s regexpSource) compile() (compiled compiledRegexp, err error) {
	regexpCache.Lock()
	compiled = regexpCache.compiled[s]
	regexpCache.Unlock()
	if compiled != nil {
		return compiled, nil
	}
	s.pattern, s.flags = strings.Clone(s.pattern), strings.Clone(s.flags)
	if s.isFirstRevision {
		compiled, err = revision1.CompileRegexp(s.pattern, s.flags)
	} else {
		compiled, err = pattern.CompileRegexp(s.pattern, s.flags)
	}
	if err == nil && len(s.pattern) <= longestCached {
		regexpCache.Lock()
		defer regexpCache.Unlock()
		if len(regexpCache.compiled) >= cachedRegexps {
			clear(regexpCache.compiled)
		}
		regexpCache.compiled[s] = compiled
	}
	return compiled, err
}

// regexp compiles the second argument.
func (r *row) regexp(flags string) (compiledRegexp, error) {
	if flags != r.memoFlags {
		r.memo, r.memoFlags = nil, flags
	}
	return prepared(r, r.text(1), func(text string) (compiledRegexp, error) {
		// Each row may have a long pattern of its own.
		if err := r.Effort.Check(); err != nil {
			return nil, err
		}
		return regexpSource{text, flags, r.Predates(SecondRevision)}.compile()
	})
}

func (r *row) putWhetherMatches(flags string, wanted bool) error {
	re, err := r.regexp(flags)
	if err != nil {
		return err
	}
	found, err := re.Match(r.text(0), &r.Effort)
	return r.tryWord(bit(found == wanted), err)
}

// matches returns the bounds of matches in the first argument.
func (r *row) matches(flags string, search pattern.Search) ([][]int, error) {
	re, err := r.regexp(flags)
	if err != nil {
		return nil, err
	}
	search.Limit = min(search.Limit, maxMatches)
	found, err := re.Find(r.text(0), search, &r.Effort)
	if len(found) >= maxMatches {
		return nil, errValueTooLarge
	}
	return found, err
}

// matchesFrom is matches from a position, which is counted in characters.
func (r *row) matchesFrom(start int, flags string, search pattern.Search) ([][]int, error) {
	if start < 1 {
		return nil, invalidArgument("start", start)
	}
	if start > 1 && start > r.firstLength()+1 {
		return nil, nil
	}
	search.From = r.firstOffset(start - 1)
	return r.matches(flags, search)
}

func invalidArgument(name string, value int) error {
	return invalidParameter("invalid value for parameter %q: %d", name, value)
}

// cutGlobal returns the flags other than g, and how many matches they ask for.
func cutGlobal(flags string) (others string, limit int) {
	if strings.Contains(flags, "g") {
		return strings.ReplaceAll(flags, "g", ""), maxMatches
	}
	return flags, 1
}

// groupBounds returns nil for a group that is not in the match. Without groups, the match itself is also the first.
func groupBounds(match []int, group int) []int {
	if len(match) == 2 && group == 1 {
		return match
	}
	if 2*group >= len(match) || match[2*group] < 0 {
		return nil
	}
	return match[2*group:][:2]
}

func (r *row) putBounds(bounds []int) error {
	if bounds == nil {
		return r.putNull()
	}
	return r.putPart(bounds[0], bounds[1])
}

// groups returns what a match's groups captured, or the whole match if it has none.
func groups(text string, match []int) *vector.Vector {
	captured := vector.New(vector.Text.Type(), 0)
	for group := range max(len(match)/2-1, 1) {
		if bounds := groupBounds(match, group+1); bounds == nil {
			captured.AppendNull()
		} else {
			captured.AppendText(text[bounds[0]:bounds[1]])
		}
	}
	return captured
}

func regexpMatches(x *expansion) error {
	flags, limit := cutGlobal(x.textOr(2, ""))
	found, err := x.matches(flags, pattern.Search{Limit: limit, Groups: true})
	for i := 0; i < len(found) && err == nil; i++ {
		x.cols[0].AppendElements(groups(x.text(0), found[i]))
		err = x.added()
	}
	return err
}

// nthMatch returns the bounds of a group, or nil. The third argument says where to start, and the fourth which match to take.
func (r *row) nthMatch(flags string, group int) ([]int, error) {
	n := r.intOr(3, 1)
	switch {
	case n < 1:
		return nil, invalidArgument("n", n)
	case group < 0:
		return nil, invalidArgument("subexpr", group)
	}
	found, err := r.matchesFrom(r.intOr(2, 1), flags, pattern.Search{Limit: n, Groups: group > 0})
	if n > len(found) {
		return nil, err
	}
	return groupBounds(found[n-1], group), nil
}

func regexpInstr(r *row) error {
	end := r.intOr(4, 0)
	if end != 0 && end != 1 {
		return invalidArgument("endoption", end)
	}
	bounds, err := r.nthMatch(r.textOr(5, ""), r.intOr(6, 0))
	if bounds == nil {
		return err
	}
	return r.putInt(1 + r.length(r.text(0)[:bounds[end]]))
}

// replaceMatches replaces the nth match, or all if that is 0. Without one, the flags decide.
func (r *row) replaceMatches(start int, nth *int, flags string) error {
	flags, limit := cutGlobal(flags)
	skipped := 0
	switch {
	case nth == nil:
	case *nth < 0:
		return invalidArgument("n", *nth)
	case *nth == 0:
		limit = maxMatches
	default:
		limit, skipped = *nth, *nth-1
	}
	found, err := r.matchesFrom(start, flags, pattern.Search{Limit: limit, Groups: strings.Contains(r.text(2), `\`)})
	text, data, done := r.text(0), r.out.Data, 0
	for _, bounds := range found[min(skipped, len(found)):] {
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
	found, err := r.matches(r.textOr(2, ""), pattern.Search{Limit: maxMatches})
	for _, bounds := range found {
		if bounds[0] < len(text) && bounds[1] > done {
			parts.AppendText(text[done:bounds[0]])
			done = bounds[1]
		}
	}
	parts.AppendText(text[done:])
	return parts, err
}
