package files

import (
	"bufio"
	"bytes"
	"maps"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/japanese"
	"golang.org/x/text/encoding/korean"
	"golang.org/x/text/encoding/simplifiedchinese"
	"golang.org/x/text/encoding/traditionalchinese"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/deltaloom/deltaloom/internal/data/sqltype"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

const (
	byteOrderMark = "\ufeff"
	// forSpreadsheets is the encoding that Excel needs, and that little else does.
	forSpreadsheets = "utf8bom"
)

// encodings has PostgreSQL's names in lower case, without punctuation.
var encodings = map[string]encoding.Encoding{
	"utf8": encoding.Nop, "unicode": encoding.Nop, forSpreadsheets: encoding.Nop,
	"utf16le": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	"utf16be": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
	"latin1":  charmap.ISO8859_1, "iso88591": charmap.ISO8859_1,
	"latin2": charmap.ISO8859_2, "iso88592": charmap.ISO8859_2,
	"latin9": charmap.ISO8859_15, "iso885915": charmap.ISO8859_15,
	"win1250": charmap.Windows1250, "win1251": charmap.Windows1251, "win1252": charmap.Windows1252,
	"win1253": charmap.Windows1253, "win1254": charmap.Windows1254, "win1255": charmap.Windows1255,
	"win1256": charmap.Windows1256, "win1257": charmap.Windows1257, "win1258": charmap.Windows1258,
	"win866": charmap.CodePage866, "win874": charmap.Windows874, "koi8r": charmap.KOI8R, "koi8u": charmap.KOI8U,
	"sjis": japanese.ShiftJIS, "shiftjis": japanese.ShiftJIS, "eucjp": japanese.EUCJP,
	"gbk": simplifiedchinese.GBK, "big5": traditionalchinese.Big5, "uhc": korean.EUCKR, "euckr": korean.EUCKR,
}

func encodingNames() string {
	return strings.ToUpper(strings.Join(slices.Sorted(maps.Keys(encodings)), ", "))
}

// isMarked reports whether a file in that encoding is written with a byte-order mark.
func isMarked(name string) bool { return name == forSpreadsheets || strings.HasPrefix(name, "utf16") }

// decode makes the input UTF-8. A byte-order mark overrides the named encoding.
func (in *input) decode(name string) {
	in.Reader = bufio.NewReaderSize(transform.NewReader(in.Reader, unicode.BOMOverride(encodings[name].NewDecoder())), peekSize)
}

// checkText fails unless every part of data that ends at ASCII bytes is a valid value of type text.
func (o *options) checkText(data []byte) error {
	const nameIt = "name the file's encoding with the option ENCODING, as in ENCODING 'WIN1252' or ENCODING 'WIN1250'"
	switch {
	case bytes.IndexByte(data, 0) >= 0:
		return sqlerr.WithHint(sqlerr.New("22021", `invalid byte sequence for encoding "UTF8": 0x00, which text cannot hold`),
			"if the file is UTF-16, add the option ENCODING 'UTF16LE' or ENCODING 'UTF16BE'")
	case !utf8.Valid(data):
		return sqlerr.WithHint(asSQLError(sqltype.CheckEncoding(string(data))), nameIt)
	// Decoders put this character for bytes that mean nothing, and only Unicode has it.
	case encodings[o.encoding] != encoding.Nop && !isMarked(o.encoding) && bytes.Contains(data, []byte("\ufffd")):
		return sqlerr.WithHint(sqlerr.New("22P05", "it has bytes that are no character in encoding %s", strings.ToUpper(o.encoding)), nameIt)
	}
	return nil
}

// checkLines is checkText with the place of the first line that fails.
func (f *File) checkLines(c chunk, lineEnd byte) error {
	number := c.line
	for line := range bytes.SplitSeq(c.data, []byte{lineEnd}) {
		if err := f.checkText(line); err != nil {
			return f.locate(fault{line: number, err: err})
		}
		number++
	}
	return nil
}
