package builtin

// In the first revision only ASCII letters had cases.

func asciiLower(dst []byte, text string) []byte { return asciiRecased(dst, text, false, false) }

func asciiUpper(dst []byte, text string) []byte { return asciiRecased(dst, text, true, true) }

func asciiCapitalized(dst []byte, text string) []byte { return asciiRecased(dst, text, true, false) }

func asciiFold(text string) string { return string(asciiLower(nil, text)) }

func asciiRecased(dst []byte, text string, upperFirst, upperRest bool) []byte {
	upper := upperFirst
	for _, c := range []byte(text) {
		isLetter := (c|' ')-'a' < 26
		if isLetter && upper == (c >= 'a') {
			c ^= ' '
		}
		dst, upper = append(dst, c), upperFirst
		if isLetter || c-'0' <= 9 {
			upper = upperRest
		}
	}
	return dst
}
