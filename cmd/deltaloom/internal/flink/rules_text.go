package flink

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
)

var textRules = map[string]rule{
	"||(text, text)": template("($1 || $2)"),
	"concat":         func(c call) value { return c.concatenate(textType.of("''"), 0) },
	"concat_ws":      func(c call) value { return c.concatenate(c.args[0], 1) },

	"length(text); char_length(text); character_length(text)": template("CHAR_LENGTH($1)"),
	"position(text, text); strpos(text, text)":                template("POSITION($2 IN $1)"),
	"starts_with(text, text)":                                 template("STARTSWITH($1, $2)"),

	"lower(text)": recase("LOWER", unicode.ToLower),
	"upper(text)": recase("UPPER", unicode.ToUpper),

	// Flink counts a position below 1 from the end.
	"substring(text, int); substr(text, int)":           template("SUBSTRING($1, GREATEST($2, 1))"),
	"substring(text, int, int); substr(text, int, int)": template("SUBSTRING($1, GREATEST($2, 1), GREATEST($3 + LEAST($2 - 1, 0), 0))"),
	"left(text, int)":  template("SUBSTRING($1, 1, CASE WHEN $2 < 0 THEN GREATEST(CHAR_LENGTH($1) + $2, 0) ELSE $2 END)"),
	"right(text, int)": template("SUBSTRING($1, CASE WHEN $2 < 0 THEN 1 - $2 ELSE GREATEST(CHAR_LENGTH($1) - $2, 0) + 1 END)"),

	"btrim(text); ltrim(text); rtrim(text); btrim(text, text); ltrim(text, text); rtrim(text, text); reverse(text); md5(text)": func(c call) value {
		return textType.of(strings.ToUpper(c.name()) + "(" + joinSQL(c.args, ", ") + ")")
	},
	"replace(text, text, text)":   template("REPLACE($1, $2, CASE WHEN $2 = '' AND $3 IS NOT NULL THEN $2 ELSE $3 END)"),
	"repeat(text, int)":           template("REPEAT($1, GREATEST($2, 0))"),
	"split_part(text, text, int)": splitPart,

	"~~(text, text); !~~(text, text); ~~*(text, text); !~~*(text, text)": like,
}

// casedLetters lists the characters that have another case.
func casedLetters() (letters []rune) {
	for _, cased := range unicode.CaseRanges {
		for c := cased.Lo; c <= cased.Hi; c++ {
			letters = append(letters, rune(c))
		}
	}
	return letters
}

// recase leaves only ASCII text to Flink's function, which makes SS of ß, and whose Unicode is that of its Java.
func recase(function string, change func(rune) rune) rule {
	return func(c call) value {
		from := string(slices.DeleteFunc(casedLetters(), func(letter rune) bool { return change(letter) == letter }))
		byTable := "TRANSLATE($1, " + quoteText(from) + ", " + quoteText(strings.Map(change, from)) + ")"
		return template(`CASE WHEN REGEXP($1, '[^\x00-\x7F]') THEN ` + byTable + " ELSE " + function + "($1) END")(c)
	}
}

// anyCaseOf returns a regular expression for the characters that have the same lower case as one.
func anyCaseOf(r rune) string {
	lower := unicode.ToLower(r)
	others := slices.DeleteFunc(casedLetters(), func(letter rune) bool { return letter == lower || unicode.ToLower(letter) != lower })
	if len(others) == 0 {
		return regexp.QuoteMeta(string(r))
	}
	return "[" + string(lower) + string(others) + "]"
}

// concatenate joins the arguments from first on that are not NULL.
func (c call) concatenate(separator value, first int) value {
	parts := []value{separator}
	for i, arg := range c.args[first:] {
		cast := call{c.translator, &expr.Expr{Op: expr.OpCast, Type: vector.Text.Type(), Args: c.e.Args[first+i:][:1]}, []value{arg}}
		part := cast.translate()
		if arg.kind == vector.Bool {
			part = textType.of(fill("SUBSTRING($1, 1, 1)", part))
		}
		parts = append(parts, part)
	}
	return textType.of("CONCAT_WS(" + joinSQL(parts, ", ") + ")")
}

func splitPart(c call) value {
	separator, hasSeparator := c.constantArg(1)
	field, hasField := c.constantArg(2)
	if !hasSeparator || !hasField || separator.Text(0) == "" || field.Words[0] < 1 {
		return c.refuse("unless its separator is a constant and its field a constant above 0")
	}
	return template("CASE WHEN $1 IS NOT NULL THEN COALESCE(SPLIT_INDEX($1, $2, $3 - 1), '') END")(c)
}

// like becomes a regular expression, since Flink's LIKE has other rules for escapes and line ends.
func like(c call) value {
	pattern, ok := c.constantArg(1)
	if !ok {
		return c.refuse("unless its pattern is a constant")
	}
	var re strings.Builder
	literal := func(r rune) string { return regexp.QuoteMeta(string(r)) }
	if strings.HasSuffix(c.name(), "*") {
		literal = anyCaseOf
	}
	re.WriteString(`(?s)\A`)
	escaped := false
	for _, r := range pattern.Text(0) {
		switch {
		case escaped || !strings.ContainsRune(`\%_`, r):
			re.WriteString(literal(r))
		case r == '%':
			re.WriteString(".*")
		case r == '_':
			re.WriteString(".")
		}
		escaped = !escaped && r == '\\'
	}
	if escaped {
		return c.refuse("with a pattern that ends in its escape character")
	}
	sql := "REGEXP(" + c.args[0].sql + ", " + quoteText(re.String()+`\z`) + ")"
	if strings.HasPrefix(c.name(), "!") {
		sql = "(NOT " + sql + ")"
	}
	return booleanType.of(sql)
}
