package datetime

import (
	"math"
	"strconv"
	"strings"
)

// Dates, times and intervals are first cut into tokens. The shape of a token says much about it, which is
// how the - of 2024-01-02 is told from that of 10:00-02.

type shape uint8

const (
	// numberShape is 12 or 1.5.
	numberShape shape = iota
	// clockShape is 10:20:30.5.
	clockShape
	// compoundShape has parts with separators between them, as 2024-01-02, 2/Jan/24 and Europe/Paris do.
	compoundShape
	// signedShape is -5 or +05:30.
	signedShape
	wordShape
)

// token is in lower case. A sign before it is apart from its text.
type token struct {
	text  string
	shape shape
	sign  byte
}

const mostTokens = 25

func isDigit(c byte) bool  { return c-'0' <= 9 }
func isLetter(c byte) bool { return (c|' ')-'a' < 26 }
func isAlnum(c byte) bool  { return isDigit(c) || isLetter(c) }
func isSpace(c byte) bool  { return c == ' ' || c-'\t' <= '\r'-'\t' }

func isPunctuation(c byte) bool { return c > ' ' && c <= '~' && !isAlnum(c) }

func isDateSeparator(c byte) bool { return c == '-' || c == '/' || c == '.' }

func cutWhile(text string, test func(byte) bool) (run, rest string) {
	n := 0
	for n < len(text) && test(text[n]) {
		n++
	}
	return text[:n], text[n:]
}

func skipWhile(text string, test func(byte) bool) string {
	_, rest := cutWhile(text, test)
	return rest
}

// firstByte returns 0 for an empty text.
func firstByte(text string) byte {
	if text == "" {
		return 0
	}
	return text[0]
}

// number returns the value of digits, or one too large for any field if there are many.
func number(digits string) int64 {
	var value int64
	for i := range len(digits) {
		value = min(10*value+int64(digits[i]-'0'), 1<<40)
	}
	return value
}

func cutNumber(text string) (value int64, rest string) {
	digits, rest := cutWhile(text, isDigit)
	return number(digits), rest
}

// fractionOf returns the microseconds in the digits after a second's point.
func fractionOf(digits string) int64 {
	if len(digits) > 6 {
		fraction, _ := strconv.ParseFloat("0."+digits, 64)
		return int64(math.RoundToEven(fraction * 1e6))
	}
	micros := number(digits)
	for range 6 - len(digits) {
		micros *= 10
	}
	return micros
}

// appendTokens passes over spaces and stray punctuation. It reports false for anything else that starts no token.
func appendTokens(tokens []token, text string) ([]token, bool) {
	for text != "" {
		var t token
		rest := text[1:]
		switch c := text[0]; {
		case isDigit(c):
			t.shape, rest = scanFromDigit(text)
		case isLetter(c):
			t.shape, rest = scanFromLetter(text)
		case c == '.':
			rest = skipWhile(rest, isDigit)
		case c == '+' || c == '-':
			t.sign, text = c, skipWhile(rest, isSpace)
			if t.shape, rest = scanAfterSign(text); rest == text {
				return nil, false
			}
		case isSpace(c) || isPunctuation(c):
			text = rest
			continue
		default:
			return nil, false
		}
		if len(tokens) == mostTokens {
			return nil, false
		}
		t.text = strings.ToLower(text[:len(text)-len(rest)])
		tokens, text = append(tokens, t), rest
	}
	return tokens, true
}

func scanFromDigit(text string) (_ shape, rest string) {
	rest = skipWhile(text, isDigit)
	separator := firstByte(rest)
	switch {
	case separator == ':':
		return clockShape, skipWhile(rest, func(c byte) bool { return isDigit(c) || c == ':' || c == '.' })
	case !isDateSeparator(separator):
		return numberShape, rest
	case !isDigit(firstByte(rest[1:])):
		return compoundShape, skipWhile(rest, func(c byte) bool { return isAlnum(c) || c == separator })
	}
	rest = skipWhile(rest[1:], isDigit)
	if firstByte(rest) == separator {
		return compoundShape, skipWhile(rest, func(c byte) bool { return isDigit(c) || c == separator })
	}
	if separator == '.' {
		return numberShape, rest
	}
	return compoundShape, rest
}

// scanFromLetter ends a keyword at a digit, as in T10:00, but goes on with what may be a zone, such as EST5EDT.
func scanFromLetter(text string) (_ shape, rest string) {
	word, rest := cutWhile(text, isLetter)
	next := firstByte(rest)
	if isDateSeparator(next) || (next == '+' || isDigit(next)) && keywords[strings.ToLower(word)].role == 0 {
		return compoundShape, skipWhile(rest, func(c byte) bool { return isAlnum(c) || strings.IndexByte("+-/_.:", c) >= 0 })
	}
	return wordShape, rest
}

func scanAfterSign(text string) (_ shape, rest string) {
	if isDigit(firstByte(text)) {
		return signedShape, skipWhile(text, func(c byte) bool { return isDigit(c) || c == ':' || c == '.' || c == '-' })
	}
	return wordShape, skipWhile(text, isLetter)
}

// role is what a word does in a date or a time.
type role uint8

const (
	monthWord role = iota + 1
	weekdayWord
	meridiemWord
	eraWord
	// julianWord and clockWord say that the next number is a Julian day or a time of day. labelWord is any other such unit.
	julianWord
	clockWord
	labelWord
	summerWord
	midnightWord
	epochWord
	// unstableWord is a value that is refused.
	unstableWord
	fillerWord
)

type keyword struct {
	role  role
	month int64
}

var keywords = func() map[string]keyword {
	all := map[string]keyword{"sept": {monthWord, 9}}
	for word, role := range byEachWord(map[role]string{
		weekdayWord: "tues weds thur thurs", meridiemWord: "am pm", eraWord: "ad bc", julianWord: "j jd julian", clockWord: "t",
		labelWord: "y m d h mm s dow doy isodow isoyear", summerWord: "dst", midnightWord: "allballs", epochWord: "epoch",
		unstableWord: "infinity now today tomorrow yesterday", fillerWord: "at on",
	}) {
		all[word] = keyword{role: role}
	}
	add := func(name string, k keyword) { all[strings.ToLower(name)], all[strings.ToLower(name[:3])] = k, k }
	for i, name := range monthNames {
		add(name, keyword{monthWord, int64(i) + 1})
	}
	for _, name := range dayNames {
		add(name, keyword{role: weekdayWord})
	}
	return all
}()
