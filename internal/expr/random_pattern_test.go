package expr_test

import (
	"fmt"
	"testing"
)

// regexp makes an expression over few letters, so that it matches often and in many ways.
func (d dice) regexp(depth int) string {
	branch := func() string { return d.piece(depth) + d.several(3, func() string { return d.piece(depth) }) }
	source := branch()
	for d.oneIn(5) {
		source += "|" + d.several(1, branch)
	}
	return source
}

func (d dice) piece(depth int) string {
	atom := d.word(`a a a b b . . [ab] [^a] \w \W \s é É [a-é]`)
	switch {
	case d.oneIn(12):
		return d.word(`^ $ \m \M \y \Y \A \Z`)
	case depth > 0 && d.oneIn(20):
		return d.word("(?= (?! (?<= (?<!") + d.regexp(depth-1) + ")"
	case depth > 0 && d.oneIn(2):
		atom = d.word("( ( (?:") + d.regexp(d.IntN(depth)) + ")"
	}
	if d.oneIn(3) {
		return atom
	}
	return atom + d.word("* * * + + ? ? {0} {1} {2} {1,1} {0,2} {1,2} {0,3} {2,}") + d.pick("", "", "?")
}

func (d dice) subject() string {
	return quote(d.text(9, "a", "a", "a", "a", "b", "b", "b", "A", "é", " ", "\n"))
}

func TestRandomRegexps(t *testing.T) {
	compareGenerated(t, func(d dice) string {
		args, flags := d.subject()+", "+quote(d.regexp(2)), d.pick("", "", "", "", "i", "n", "p", "w")
		start, n := 1+d.IntN(4), 1+d.IntN(2)
		return d.pick(
			fmt.Sprintf("regexp_match(%s, '%s')", args, flags),
			fmt.Sprintf(`regexp_replace(%s, '<\&|\1|\2|\3|\4>', 'g%s')`, args, flags),
			fmt.Sprintf(`regexp_replace(%s, '<\&|\1|\2|\3|\4>', %d, %d, '%s')`, args, start, n-1, flags),
			d.pick(
				fmt.Sprintf("regexp_like(%s, '%s')", args, flags),
				fmt.Sprintf("regexp_split_to_array(%s, '%s')", args, flags),
				fmt.Sprintf("regexp_count(%s, %d, '%s')", args, start, flags),
				fmt.Sprintf("regexp_substr(%s, %d, %d, '%s', %d)", args, start, n, flags, d.IntN(3)),
				fmt.Sprintf("regexp_instr(%s, %d, %d, %d, '%s', %d)", args, start, n, d.IntN(2), flags, d.IntN(3)),
			))
	})
}

func TestRandomRegexpSyntax(t *testing.T) {
	const tokens = `a b A é ǅ 1 0 7 - - ] ] [ [ [^ ^ $ ( ) (?: (?#c) (?= | * + ? { } {1 {1,2} , . # \ \d \D \w \W \s \S \b \B \e \n \cJ \x \x41
		\xe9 \u00e9 \U000000c9 \0 \1 \12 \101 \777 \- \] \é \z \m [[:alpha:]] [[:upper:]] [^[:lower:]] [[:punct:]] [:digit:] [:space:] [:x:]
		[.a.] [=a=] [[:<:]] [a-z] [A-É] [^a]`
	compareGenerated(t, func(d dice) string {
		token := func() string {
			return d.pick(d.word(tokens), d.word(tokens), d.word(tokens), d.word(tokens), d.pick(" ", "\n"))
		}
		source := d.several(4, token)
		if d.oneIn(3) {
			source = d.pick("[", "[^") + source + "]" + d.several(1, token)
		}
		if d.oneIn(4) {
			source = d.word("(?i) (?x) (?n) (?m) (?s) (?p) (?w) (?q) (?c) (?t) (?ix) (?qi) (?z) (?i ***= ***: ***:(?i) ***") + source
		}
		flags := d.text(2, "i", "i", "x", "x", "n", "c", "t", "s", "q", "p")
		return fmt.Sprintf("regexp_replace(%s, %s, '<\\&>', 'g%s')", quote("abAB éÉǄǅ 017-]^[\\\n{1,.#?7\b_"), quote(source), flags)
	})
}

func TestRandomSimilarPatterns(t *testing.T) {
	compareGenerated(t, func(d dice) string {
		part := func() string {
			return d.text(3, "a", "b", "é", "%", "%", "_", "a*", "b+", "(a|ab)", "[ab]+", "[[:alpha:]_]", "[]_%]", "[^]a]", "[^^]", ".", "!_", `\`,
				d.word(`| ? [ ] ( ) {2} ! !w !" ^ $`))
		}
		text := quote(d.text(5, "a", "a", "b", "b", "é", "_", ".", "]", "\n"))
		return d.pick(
			fmt.Sprintf("%s SIMILAR TO %s%s", text, quote(part()+part()), d.pick("", " ESCAPE '!'", " ESCAPE ''")),
			fmt.Sprintf("substring(%s SIMILAR %s ESCAPE '!')", text, quote(d.pick("%", part())+`!"`+part()+d.pick(`!"%`, `!"`+part(), ""))),
		)
	})
}

func TestRandomLikePatterns(t *testing.T) {
	compareGenerated(t, func(d dice) string {
		return fmt.Sprintf("%s %s %s%s", quote(d.text(4, "a", "a", "é", "É", "İ", "%", `\`)), d.pick("LIKE", "ILIKE", "NOT LIKE"),
			quote(d.text(5, "a", "É", "i", "%", "%", "_", "_", `\`, "!")), d.pick("", "", " ESCAPE '!'", " ESCAPE ''"))
	})
}

// Each of these characters has had its properties since Unicode 6, so the C library's version does not matter.
func TestClassesOfCharacters(t *testing.T) {
	var expressions []string
	for _, c := range "aZ5_ \t\x1c\x7f\u0085\u00a0\u00adªµ²×ßÿİıǅʰ\u0301\u0345ςЯא٣ि\u1680ᾈ\u2007\u200b\u2028€Ⅷⓐ\u3000中\ue000\ufffd\uffff𐐀😀" {
		for _, class := range []string{
			"alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct", "space", "upper", "word", "xdigit",
		} {
			expressions = append(expressions, fmt.Sprintf("chr(%d) ~ '[[:%s:]]'", c, class))
		}
		expressions = append(expressions, fmt.Sprintf("lower(chr(%d)) || upper(chr(%[1]d)) || initcap(chr(%[1]d) || 'a')", c))
	}
	compareAll(t, expressions)
}
