package csvload

import (
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// settings are COPY's options, checked and with their defaults.
type settings struct {
	csv                      bool
	header, matchHeader      bool
	null                     string
	delimiter, quote, escape byte
	// encoding is nil for UTF-8.
	encoding encoding.Encoding
	// dateOrder is "", "mdy" or "dmy".
	dateOrder    string
	decimalComma bool
	// forceNull and forceNotNull have an entry for each column.
	forceNull, forceNotNull []bool
}

var (
	optionNames = []string{
		"format", "header", "null", "delimiter", "quote", "escape", "encoding",
		"force_null", "force_not_null", "date_order", "decimal_separator",
	}
	csvOnlyOptions = []string{"quote", "escape", "force_null", "force_not_null"}

	// encodings has names in lower case, without punctuation.
	encodings = map[string]encoding.Encoding{
		"utf8": nil, "unicode": nil,
		"utf16le": unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
		"utf16be": unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM),
		"latin1":  charmap.ISO8859_1, "iso88591": charmap.ISO8859_1,
		"latin2": charmap.ISO8859_2, "iso88592": charmap.ISO8859_2,
		"latin9": charmap.ISO8859_15, "iso885915": charmap.ISO8859_15,
		"win1250": charmap.Windows1250, "windows1250": charmap.Windows1250,
		"win1251": charmap.Windows1251, "windows1251": charmap.Windows1251,
		"win1252": charmap.Windows1252, "windows1252": charmap.Windows1252,
	}
)

func parseOptions(options []sqlparse.Option, columns []string) (*settings, error) {
	s := &settings{
		delimiter: '\t', null: `\N`, quote: '"',
		forceNull: make([]bool, len(columns)), forceNotNull: make([]bool, len(columns)),
	}
	// The format comes first because it decides the other defaults.
	for _, isFormat := range []bool{true, false} {
		for _, option := range options {
			if (option.Name == "format") != isFormat {
				continue
			}
			if err := s.set(option, columns); err != nil {
				return nil, sqlerr.At(err, option.Pos())
			}
		}
	}
	if s.escape == 0 {
		s.escape = s.quote
	}
	if err := s.checkTogether(); err != nil {
		return nil, err
	}
	return s, nil
}

func (s *settings) set(option sqlparse.Option, columns []string) *sqlerr.Error {
	name, word := strings.ToUpper(option.Name), strings.ToLower(option.Value)
	if !s.csv && slices.Contains(csvOnlyOptions, option.Name) {
		return sqlerr.New(sqlerr.FeatureNotSupported, "COPY %s is available only with FORMAT csv", name)
	}
	switch option.Name {
	case "force_null":
		return markColumns(s.forceNull, option, columns)
	case "force_not_null":
		return markColumns(s.forceNotNull, option, columns)
	case "freeze", "force_quote":
		return sqlerr.Unsupported("option %s of COPY FROM", name)
	}
	if option.List != nil && slices.Contains(optionNames, option.Name) {
		return sqlerr.New(sqlerr.SyntaxError, "COPY %s takes one value, not a list", name)
	}
	switch option.Name {
	case "format":
		return s.setFormat(word)
	case "header":
		s.matchHeader = word == "match"
		s.header = slices.Contains([]string{"true", "on", "1", "match"}, word)
		if !s.header && !slices.Contains([]string{"false", "off", "0"}, word) {
			return sqlerr.New(sqlerr.SyntaxError, `COPY HEADER requires a Boolean value or "match"`)
		}
	case "null":
		s.null = option.Value
	case "delimiter":
		return setCharacter(&s.delimiter, option)
	case "quote":
		return setCharacter(&s.quote, option)
	case "escape":
		return setCharacter(&s.escape, option)
	case "encoding":
		var known bool
		if s.encoding, known = encodings[strings.NewReplacer("-", "", "_", "").Replace(word)]; !known {
			return sqlerr.WithHint(sqlerr.Unsupported("encoding %q", option.Value),
				"use UTF8, UTF16LE, UTF16BE, LATIN1, LATIN2, LATIN9, WIN1250, WIN1251 or WIN1252")
		}
	case "date_order":
		if s.dateOrder = word; word != "mdy" && word != "dmy" {
			return sqlerr.New(sqlerr.InvalidParameterValue, "COPY DATE_ORDER must be 'MDY' or 'DMY'")
		}
	case "decimal_separator":
		if s.decimalComma = word == ","; word != "," && word != "." {
			return sqlerr.New(sqlerr.InvalidParameterValue, "COPY DECIMAL_SEPARATOR must be '.' or ','")
		}
	default:
		return sqlerr.Suggest(sqlerr.New(sqlerr.SyntaxError, "COPY option %q is not recognized", option.Name), option.Name, optionNames)
	}
	return nil
}

func (s *settings) setFormat(format string) *sqlerr.Error {
	switch format {
	case "csv":
		s.csv, s.delimiter, s.null = true, ',', ""
	case "text":
	case "binary", "json", "parquet", "arrow":
		return sqlerr.Unsupported("COPY format %q", format)
	default:
		return sqlerr.WithHint(sqlerr.New(sqlerr.InvalidParameterValue, "COPY format %q is not recognized", format), "use csv or text")
	}
	return nil
}

func setCharacter(target *byte, option sqlparse.Option) *sqlerr.Error {
	name := strings.ToUpper(option.Name)
	if len(option.Value) != 1 {
		err := sqlerr.New(sqlerr.FeatureNotSupported, "COPY %s must be a single one-byte character", name)
		if option.Value == `\t` {
			return sqlerr.WithHint(err, `write a tab as E'\t'`)
		}
		return err
	}
	if *target = option.Value[0]; *target == '\n' || *target == '\r' {
		return sqlerr.New(sqlerr.InvalidParameterValue, "COPY %s cannot be newline or carriage return", name)
	}
	return nil
}

func markColumns(marks []bool, option sqlparse.Option, columns []string) *sqlerr.Error {
	listed := option.List
	if option.Value == "*" {
		listed = columns
	}
	if listed == nil {
		return sqlerr.New(sqlerr.InvalidParameterValue, "COPY %s takes a list of column names", strings.ToUpper(option.Name))
	}
	for _, name := range listed {
		i := slices.Index(columns, name)
		if i < 0 {
			err := sqlerr.New(sqlerr.InvalidColumnReference, "%s column %q is not one that COPY reads", strings.ToUpper(option.Name), name)
			return sqlerr.Suggest(err, name, columns)
		}
		marks[i] = true
	}
	return nil
}

func (s *settings) checkTogether() *sqlerr.Error {
	switch {
	case strings.ContainsAny(s.null, "\r\n"):
		return sqlerr.New(sqlerr.InvalidParameterValue, "COPY NULL cannot hold newline or carriage return")
	case strings.IndexByte(s.null, s.delimiter) >= 0:
		return sqlerr.New(sqlerr.FeatureNotSupported, "COPY DELIMITER must not appear in NULL")
	case s.csv && s.delimiter == s.quote:
		return sqlerr.New(sqlerr.InvalidParameterValue, "COPY DELIMITER and QUOTE must be different")
	case s.csv && strings.IndexByte(s.null, s.quote) >= 0:
		return sqlerr.New(sqlerr.FeatureNotSupported, "COPY QUOTE must not appear in NULL")
	case !s.csv && strings.IndexByte(`\.abcdefghijklmnopqrstuvwxyz0123456789`, s.delimiter) >= 0:
		return sqlerr.New(sqlerr.InvalidParameterValue, "COPY DELIMITER cannot be %q with FORMAT text", s.delimiter)
	}
	return nil
}
