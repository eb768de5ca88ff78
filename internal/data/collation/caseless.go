package collation

import (
	"slices"
	"unicode"
	"unicode/utf8"
)

// casedIn15 covers the letters that have a lower case in Unicode 15, and no code point that was still free then and
// may yet get one. Stored keys of citext depend on it, so they must not follow the version that Go has.
var casedIn15 = [][2]rune{
	{0xC0, 0x556}, {0x10A0, 0x10C5}, {0x10C7, 0x10C7}, {0x10CD, 0x10CD}, {0x13A0, 0x13F5}, {0x1C90, 0x1CBA}, {0x1CBD, 0x1CBF},
	{0x1E00, 0x1FFC}, {0x2126, 0x2183}, {0x24B6, 0x24CF}, {0x2C00, 0x2CF2}, {0xA640, 0xA7C9}, {0xA7D0, 0xA7D0}, {0xA7D6, 0xA7D8},
	{0xA7F5, 0xA7F5}, {0xFF21, 0xFF3A}, {0x10400, 0x104D3}, {0x10570, 0x10595}, {0x10C80, 0x10CB2}, {0x118A0, 0x118BF},
	{0x16E40, 0x16E5F}, {0x1E900, 0x1E921},
}

// AppendCaseless appends text in lower case, as citext compares it.
func AppendCaseless(dst []byte, text string) []byte {
	for _, c := range text {
		if c < utf8.RuneSelf || slices.ContainsFunc(casedIn15, func(r [2]rune) bool { return c >= r[0] && c <= r[1] }) {
			c = unicode.ToLower(c)
		}
		dst = utf8.AppendRune(dst, c)
	}
	return dst
}
