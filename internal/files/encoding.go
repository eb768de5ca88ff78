package files

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	utf "golang.org/x/text/encoding/unicode"
)

const byteOrderMark = "\ufeff"

// encodings has names in lower case, without punctuation. UTF-8 is nil.
var encodings = map[string]encoding.Encoding{
	"utf8": nil, "unicode": nil, "utf8bom": nil,
	"utf16le": utf.UTF16(utf.LittleEndian, utf.IgnoreBOM),
	"utf16be": utf.UTF16(utf.BigEndian, utf.IgnoreBOM),
	"latin1":  charmap.ISO8859_1, "iso88591": charmap.ISO8859_1,
	"latin2": charmap.ISO8859_2, "iso88592": charmap.ISO8859_2,
	"latin9": charmap.ISO8859_15, "iso885915": charmap.ISO8859_15,
	"win1250": charmap.Windows1250, "win1251": charmap.Windows1251, "win1252": charmap.Windows1252,
}

var byteOrderMarks = map[string]string{"utf8bom": byteOrderMark, "utf16le": "\xff\xfe", "utf16be": "\xfe\xff"}

// decode makes the input UTF-8, and returns the name of the encoding that it had,
// or "" if nothing says. A byte-order mark overrides the given name.
func (in *input) decode(name string) (string, error) {
	start, err := in.peek(16)
	if err != nil {
		return "", err
	}
	if name == "" {
		name = unmarkedUTF16(start)
	}
	for marked, mark := range byteOrderMarks {
		if bytes.HasPrefix(start, []byte(mark)) {
			name = marked
			_, _ = in.Discard(len(mark)) // They are buffered.
			break
		}
	}
	if from := encodings[name]; from != nil {
		in.Reader = bufio.NewReaderSize(from.NewDecoder().Reader(in.Reader), peekSize)
	}
	return name, nil
}

// unmarkedUTF16 goes by zero bytes, which no other encoding has in text.
func unmarkedUTF16(start []byte) string {
	var zeros [2]int
	for i, c := range start {
		if c == 0 {
			zeros[i%2]++
		}
	}
	switch most := len(start) / 4; {
	case zeros[1] > most && zeros[0] == 0:
		return "utf16le"
	case zeros[0] > most && zeros[1] == 0:
		return "utf16be"
	}
	return ""
}

func isASCII(data []byte) bool {
	var bits uint64
	for ; len(data) >= 8; data = data[8:] {
		bits |= binary.LittleEndian.Uint64(data)
	}
	for _, c := range data {
		bits |= uint64(c)
	}
	return bits&highBits == 0
}

// looksWestern reports whether bytes make sense as Windows-1252. Damaged UTF-8 does
// not, nor do the runs that other alphabets give, nor the symbols that stand for
// Central European letters in the middle of words.
func looksWestern(data []byte) bool {
	const longestRun = 3
	isLetter := func(i int) bool { return i >= 0 && i < len(data) && (data[i]|' ')-'a' < 26 }
	run, high, asUTF8 := 0, 0, 0
	for i, c := range data {
		if c < utf8.RuneSelf {
			run = 0
			continue
		}
		run, high = run+1, high+1
		if _, size := utf8.DecodeRune(data[i:]); size > 1 {
			asUTF8 += size
		}
		r := charmap.Windows1252.DecodeByte(c)
		if run > longestRun || r == utf8.RuneError || (unicode.IsNumber(r) || r == '¿') && isLetter(i-1) && isLetter(i+1) {
			return false
		}
	}
	return asUTF8 <= high/10
}

// isCleanText reports whether every part of data that ends at ASCII bytes is a valid value of type text.
func isCleanText(data []byte) bool { return utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 }
