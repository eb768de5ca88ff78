package csvload

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// maxRecordSize bounds the memory that a quote without an end can take.
const maxRecordSize = 256 << 20

var (
	errLongRecord = sqlerr.New(sqlerr.LimitExceeded, "a row is longer than %d MiB", maxRecordSize>>20)
	errOpenQuote  = sqlerr.New(sqlerr.BadCopyFormat, "unterminated CSV quoted field")
	errMixedEnds  = sqlerr.WithHint(sqlerr.New(sqlerr.BadCopyFormat, "carriage returns and newlines both end lines"),
		"a value that holds either must be quoted")
)

// field is one value of a record.
type field struct {
	text []byte
	// literal is set if quotes or escapes keep text from being the NULL marker.
	literal bool
}

// scanner splits text into records of fields, in CSV or PostgreSQL's text format.
type scanner struct {
	*settings
	lines *bufio.Scanner
	// searched counts the buffered bytes that are known to hold no line end.
	searched int
	// line is the current line and lineEnd its terminator.
	line, lineEnd []byte
	lineNumber    int
	// endsWith is the last byte of the first record's terminator.
	endsWith byte

	// fields is the current record, valid until the next. It began on line start.
	fields []field
	start  int
	// unescaped holds the text of fields that differ from their spelling.
	unescaped []byte
}

func newScanner(in io.Reader, s *settings) *scanner {
	scan := &scanner{settings: s, lines: bufio.NewScanner(in)}
	scan.lines.Buffer(make([]byte, bufferSize), maxRecordSize)
	scan.lines.Split(scan.splitLine)
	return scan
}

// splitLine is a bufio.SplitFunc for lines with their LF, CRLF or CR.
func (s *scanner) splitLine(data []byte, atEOF bool) (int, []byte, error) {
	rest := data[s.searched:]
	end := bytes.IndexByte(rest, '\n') + 1
	if end > 0 {
		rest = rest[:max(0, end-2)]
	} else if !atEOF && len(rest) > 0 {
		rest = rest[:len(rest)-1] // A last CR may be half of a CRLF.
	}
	if cr := bytes.IndexByte(rest, '\r'); cr >= 0 {
		end = cr + 1
	}
	switch {
	case end > 0:
		end += s.searched
	case atEOF && len(data) > 0:
		end = len(data)
	default:
		s.searched += len(rest)
		return 0, nil, nil
	}
	s.searched = 0
	return end, data[:end], nil
}

// nextLine returns io.EOF after the last line.
func (s *scanner) nextLine() error {
	more := s.lines.Scan()
	if err := s.lines.Err(); err != nil {
		return readError(err)
	}
	if !more {
		return io.EOF
	}
	whole := s.lines.Bytes()
	s.line = bytes.TrimRight(whole, "\r\n")
	s.lineEnd = whole[len(s.line):]
	s.lineNumber++
	return nil
}

// next reads a record, or returns io.EOF.
func (s *scanner) next() error {
	s.fields, s.unescaped, s.start = s.fields[:0], s.unescaped[:0], s.lineNumber+1
	err := s.nextLine()
	switch {
	case err != nil:
	case string(s.line) == `\.`:
		err = s.endOfData()
	case s.csv && bytes.IndexByte(s.line, s.quote) >= 0:
		err = s.splitQuoted()
	case !s.csv && bytes.IndexByte(s.line, '\\') >= 0:
		err = s.splitEscaped()
	default:
		s.splitPlain()
	}
	if err != nil || len(s.lineEnd) == 0 {
		return err
	}
	last := s.lineEnd[len(s.lineEnd)-1]
	if s.endsWith != 0 && s.endsWith != last {
		return errMixedEnds
	}
	s.endsWith = last
	return nil
}

// endOfData refuses rows after PostgreSQL's end marker rather than drop them.
func (s *scanner) endOfData() error {
	for {
		if err := s.nextLine(); err != nil {
			return err
		}
		if len(s.line) > 0 {
			return sqlerr.New(sqlerr.BadCopyFormat, `data follows the end-of-data marker \.`)
		}
	}
}

func (s *scanner) splitPlain() {
	line, delimiter, from := s.line, s.delimiter, 0
	for i, c := range line {
		if c == delimiter {
			s.fields = append(s.fields, field{text: line[from:i]})
			from = i + 1
		}
	}
	s.fields = append(s.fields, field{text: line[from:]})
}

// splitQuoted follows PostgreSQL, where quotes may open and close anywhere in a field.
func (s *scanner) splitQuoted() error {
	var inQuotes, quoted bool
	from := 0
	for {
		line := s.line
		for i := 0; i < len(line); i++ {
			switch c := line[i]; {
			case inQuotes && c == s.escape && i+1 < len(line) && (line[i+1] == s.quote || line[i+1] == s.escape):
				i++
				s.unescaped = append(s.unescaped, line[i])
			case c == s.quote:
				inQuotes, quoted = !inQuotes, true
			case c == s.delimiter && !inQuotes:
				s.fields = append(s.fields, field{s.unescaped[from:], quoted})
				from, quoted = len(s.unescaped), false
			default:
				s.unescaped = append(s.unescaped, c)
			}
		}
		if !inQuotes {
			s.fields = append(s.fields, field{s.unescaped[from:], quoted})
			return nil
		}
		if err := s.continueRecord(errOpenQuote); err != nil {
			return err
		}
	}
}

// continueRecord keeps the line's end as data and reads the next line.
func (s *scanner) continueRecord(atEOF error) error {
	if s.unescaped = append(s.unescaped, s.lineEnd...); len(s.unescaped) > maxRecordSize {
		return errLongRecord
	}
	if err := s.nextLine(); !errors.Is(err, io.EOF) {
		return err
	}
	return atEOF
}

// splitEscaped reads the text format, in which the NULL marker is matched before escapes are undone.
func (s *scanner) splitEscaped() error {
	from, spelledFrom, continued := 0, 0, false
	for i := 0; ; {
		switch {
		case i == len(s.line) || s.line[i] == s.delimiter:
			value := field{s.unescaped[from:], true}
			if !continued && string(s.line[spelledFrom:i]) == s.null {
				value = field{text: []byte(s.null)}
			}
			if s.fields = append(s.fields, value); i == len(s.line) {
				return nil
			}
			i++
			from, spelledFrom, continued = len(s.unescaped), i, false
		case s.line[i] != '\\':
			s.unescaped = append(s.unescaped, s.line[i])
			i++
		case i+1 == len(s.line):
			if err := s.continueRecord(sqlerr.New(sqlerr.BadCopyFormat, "the file ends with a backslash")); err != nil {
				return err
			}
			i, continued = 0, true
		default:
			c, length := unescape(s.line[i+1:])
			s.unescaped = append(s.unescaped, c)
			i += 1 + length
		}
	}
}

// unescape returns the byte that the text after a backslash stands for, and the length of its spelling.
func unescape(text []byte) (byte, int) {
	if i := strings.IndexByte("bfnrtv", text[0]); i >= 0 {
		return "\b\f\n\r\t\v"[i], 1
	}
	base, prefix := 8, 0
	if text[0] == 'x' {
		base, prefix = 16, 1
	}
	for end := min(3, len(text)); end > prefix; end-- {
		if code, err := strconv.ParseUint(string(text[prefix:end]), base, 16); err == nil {
			return byte(code), end
		}
	}
	return text[0], 1
}
