package builtin

import (
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr/pattern"
)

func (c catalog) addLike() {
	for name, ignoreCase := range map[string]bool{"~~": false, "~~*": true} {
		c.kernel(name+"(text, text) bool", 0, like(ignoreCase, false))
		c.kernel("!"+name+"(text, text) bool", 0, like(ignoreCase, true))
	}
	c.fallible("like_escape(text, text) text", func(r *row) error { return r.tryText(pattern.LikeEscape(r.text(0), r.text(1))) })
}

func like(ignoreCase, negated bool) Kernel {
	return func(c *Call) (*vector.Vector, error) {
		var fold func(string) string
		if ignoreCase && c.Predates(SecondRevision) {
			fold = asciiFold
		} else if ignoreCase {
			fold = pattern.Lower
		}
		texts, patterns := c.Args[0], c.Args[1]
		if patterns.Len() == 1 && !c.hasLarge {
			constant, out := pattern.CompileLike(patterns.Text(0), fold), vector.New(c.Type, c.Len)
			for i := range out.Words {
				found, err := constant.Match(texts.Text(i), &c.Effort)
				if err != nil {
					return nil, err
				}
				out.Words[i] = bit(found != negated)
			}
			return withNulls(c, out), nil
		}
		compile := func(text string) (*pattern.Like, error) { return pattern.CompileLike(text, fold), nil }
		return eachRow(c, true, func(r *row) error {
			compiled, _ := prepared(r, r.text(1), compile)
			found, err := compiled.Match(r.text(0), &r.Effort)
			return r.tryWord(bit(found != negated), err)
		})
	}
}
