package pattern

import (
	"unicode"
	"unicode/utf8"
)

// Letters and their cases are those of the C library's locale C.UTF-8, which derives them from Unicode.
// A character always changes into one character, so the upper case of ß is ß.

func isDigit(c rune) bool { return c >= '0' && c <= '9' }

// isAlpha counts the digits of other scripts as letters, since isDigit may not have them.
func isAlpha(c rune) bool {
	if c < utf8.RuneSelf {
		return (c|' ') >= 'a' && (c|' ') <= 'z'
	}
	return unicode.In(c, unicode.L, unicode.Nl, unicode.Nd, unicode.Other_Alphabetic, unicode.Other_Lowercase, unicode.Other_Uppercase)
}

func isAlnum(c rune) bool { return isAlpha(c) || isDigit(c) }

// AppendLower appends text in lower case.
func AppendLower(dst []byte, text string) []byte {
	return appendRecased(dst, text, 'A', unicode.ToLower)
}

// AppendUpper appends text in upper case.
func AppendUpper(dst []byte, text string) []byte {
	return appendRecased(dst, text, 'a', unicode.ToUpper)
}

// appendRecased changes the 26 ASCII letters from first in place, and needs recase only from the first other character on.
func appendRecased(dst []byte, text string, first byte, recase func(rune) rune) []byte {
	start := len(dst)
	dst = append(dst, text...)
	added := dst[start:]
	for i, c := range added {
		if c-first < 26 {
			added[i] = c ^ ' '
		} else if c >= utf8.RuneSelf {
			dst = dst[:start+i]
			for _, character := range text[i:] {
				dst = utf8.AppendRune(dst, recase(character))
			}
			break
		}
	}
	return dst
}

// AppendCapitalized appends text in lower case, but for the first of each run of letters and digits.
func AppendCapitalized(dst []byte, text string) []byte {
	inWord := false
	for _, c := range text {
		if inWord {
			c = unicode.ToLower(c)
		} else {
			c = unicode.ToUpper(c)
		}
		dst, inWord = utf8.AppendRune(dst, c), isAlnum(c)
	}
	return dst
}

// Lower returns text in lower case.
func Lower(text string) string {
	for i := range len(text) {
		if text[i]-'A' < 26 || text[i] >= utf8.RuneSelf {
			return string(AppendLower(make([]byte, 0, 64), text))
		}
	}
	return text
}
