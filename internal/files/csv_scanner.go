package files

import (
	"bytes"
	"encoding/binary"
	"io"
	"math/bits"
	"strconv"
	"strings"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

const (
	endOfData = `\.`
	// In the text format, a backslash and a letter stand for the control character at the same place.
	escapeLetters, escapedControls = "bfnrtv", "\b\f\n\r\t\v"

	lowBits, highBits = 0x0101010101010101, 0x8080808080808080
)

var (
	errOpenQuote     = badFormat("unterminated CSV quoted field")
	errLastBackslash = badFormat("the file ends with a backslash")
	errAfterEnd      = badFormat(`data follows the end-of-data marker \.`)
	errAfterQuote    = sqlerr.WithHint(badFormat("text follows the quote that closes a field"),
		`a quote inside quotes must be doubled; if a backslash comes before it instead, add the option ESCAPE '\'`)
	errMixedEnds = sqlerr.WithHint(badFormat("carriage returns and newlines both end lines"), "a value that holds either must be quoted")
)

// field is one value of a record.
type field struct {
	text []byte
	// literal is set if quotes or escapes keep text from being the NULL marker.
	literal bool
}

// scanner splits a chunk into records of fields.
type scanner struct {
	syntax
	data []byte
	// at is where the next line begins, and nextLineNumber its number.
	at, nextLineNumber int
	// line is the current line without its terminator, which is lineTail.
	line, lineTail []byte
	// ended is set once the end-of-data marker has been seen.
	ended bool
	// keptQuote is the first line with a quote in the middle of a field, or 0.
	keptQuote int

	// fields is the current record, valid until the next. It began at offset from, on line start.
	fields      []field
	from, start int
	// unescaped holds the text of fields that differ from their spelling.
	unescaped []byte
}

func (s syntax) scan(c chunk) *scanner {
	return &scanner{syntax: s, data: c.data, nextLineNumber: c.line}
}

// spelled returns the current record as the file has it.
func (s *scanner) spelled() []byte { return s.data[s.from : s.at-len(s.lineTail)] }

// rest returns what follows the current record.
func (s *scanner) rest() (data []byte, line int) { return s.data[s.at:], s.nextLineNumber }

func (s *scanner) nextLine() bool {
	whole := s.data[s.at:]
	if len(whole) == 0 {
		return false
	}
	end := bytes.IndexByte(whole, s.lineEnd)
	if end >= 0 {
		whole = whole[:end+1]
	} else {
		end = len(whole)
	}
	for end > 0 && whole[end-1] == '\r' {
		end--
	}
	s.line, s.lineTail = whole[:end], whole[end:]
	s.at += len(whole)
	s.nextLineNumber++
	return true
}

// otherLineEnd is the one that the file does not use.
func (s *scanner) otherLineEnd() byte { return '\r' + '\n' - s.lineEnd }

// next reads a record, or returns io.EOF. After any other error it can go on with the next.
func (s *scanner) next() error {
	err := s.split()
	for i := 1; s.spaced && i < len(s.fields); i++ {
		s.fields[i].text = bytes.TrimPrefix(s.fields[i].text, []byte(" "))
	}
	return err
}

func (s *scanner) split() error {
	for s.comment != 0 && s.at < len(s.data) && s.data[s.at] == s.comment {
		s.nextLine()
	}
	s.fields, s.unescaped, s.from, s.start = s.fields[:0], s.unescaped[:0], s.at, s.nextLineNumber
	switch {
	case !s.nextLine():
		return io.EOF
	case string(s.line) == endOfData:
		if s.ended = true; len(bytes.TrimSpace(s.data[s.at:])) > 0 {
			return errAfterEnd
		}
		s.at = len(s.data)
		return io.EOF
	}
	stray := bytes.IndexByte(s.line, s.otherLineEnd()) >= 0
	switch {
	case s.csv && bytes.IndexByte(s.line, s.quote) >= 0:
		if !stray && s.splitSimplyQuoted() {
			return nil
		}
		s.fields = s.fields[:0]
		return s.splitQuoted()
	case !s.csv && bytes.IndexByte(s.line, '\\') >= 0:
		return s.splitEscaped()
	case stray:
		return errMixedEnds
	}
	s.splitPlain()
	return nil
}

// splitPlain looks for delimiters eight bytes at a time.
func (s *scanner) splitPlain() {
	line, fields, pattern := s.line, s.fields, uint64(s.delimiter)*lowBits
	from, i := 0, 0
	for ; i+8 <= len(line); i += 8 {
		differences := binary.LittleEndian.Uint64(line[i:]) ^ pattern
		for matches := ^(differences&^highBits + (highBits - lowBits) | differences) & highBits; matches != 0; matches &= matches - 1 {
			end := i + bits.TrailingZeros64(matches)/8
			fields, from = append(fields, field{text: line[from:end]}), end+1
		}
	}
	for ; i < len(line); i++ {
		if line[i] == s.delimiter {
			fields, from = append(fields, field{text: line[from:i]}), i+1
		}
	}
	s.fields = append(fields, field{text: line[from:]})
}

// splitSimplyQuoted copies nothing. It gives up unless quotes only enclose whole fields.
func (s *scanner) splitSimplyQuoted() bool {
	line, delimiter, quote := s.line, s.delimiter, s.quote
	if s.escape != quote && bytes.IndexByte(line, s.escape) >= 0 {
		return false
	}
	for {
		end := 0
		if len(line) > 0 && line[0] == quote {
			if end = bytes.IndexByte(line[1:], quote) + 2; end == 1 {
				return false
			}
			s.fields = append(s.fields, field{line[1 : end-1], true})
		} else {
			for end < len(line) && line[end] != delimiter && line[end] != quote {
				end++
			}
			s.fields = append(s.fields, field{text: line[:end]})
		}
		if end == len(line) || line[end] != delimiter {
			return end == len(line)
		}
		line = line[end+1:]
	}
}

// Where in a field splitQuoted is.
const (
	beforeText = iota
	inText
	inQuotes
	afterQuotes
)

// splitQuoted lets quotes open only where a field begins, spaces aside. Any other is text, as in 24" screen.
func (s *scanner) splitQuoted() (err error) {
	place, quoted, from := beforeText, false, 0
	for {
		line := s.line
		for i := 0; i < len(line); i++ {
			switch c := line[i]; {
			case place == inQuotes && s.escapes(line[i:]):
				i++
				s.unescaped = append(s.unescaped, line[i])
			case place == inQuotes && c == s.quote:
				place = afterQuotes
			case place == inQuotes:
				s.unescaped = append(s.unescaped, c)
			case place == beforeText && c == s.quote:
				place, quoted = inQuotes, true
			case c == s.delimiter:
				s.fields = append(s.fields, field{s.unescaped[from:], quoted})
				place, quoted, from = beforeText, false, len(s.unescaped)
			case c == s.otherLineEnd():
				err = errMixedEnds
			case c == ' ' || c == '\t':
				s.unescaped = append(s.unescaped, c)
			default:
				if place == afterQuotes {
					err = errAfterQuote
				} else if c == s.quote && !quoted && s.keptQuote == 0 {
					s.keptQuote = s.start
				}
				place, s.unescaped = inText, append(s.unescaped, c)
			}
		}
		if place != inQuotes {
			s.fields = append(s.fields, field{s.unescaped[from:], quoted})
			return err
		}
		if !s.continueRecord() {
			return errOpenQuote
		}
	}
}

// continueRecord keeps the line's end as data and reads the next line.
func (s *scanner) continueRecord() bool {
	s.unescaped = append(s.unescaped, s.lineTail...)
	return s.nextLine()
}

// splitEscaped reads the text format, in which the NULL marker is matched before escapes are undone.
func (s *scanner) splitEscaped() (err error) {
	from, spelledFrom, continued := 0, 0, false
	for i := 0; ; {
		switch {
		case i == len(s.line) || s.line[i] == s.delimiter:
			value := field{s.unescaped[from:], true}
			if !continued && string(s.line[spelledFrom:i]) == s.null {
				value = field{text: s.line[spelledFrom:i]}
			}
			if s.fields = append(s.fields, value); i == len(s.line) {
				return err
			}
			i++
			from, spelledFrom, continued = len(s.unescaped), i, false
		case s.line[i] != '\\':
			if s.line[i] == s.otherLineEnd() {
				err = errMixedEnds
			}
			s.unescaped = append(s.unescaped, s.line[i])
			i++
		case i+1 == len(s.line):
			if !s.continueRecord() {
				return errLastBackslash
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
	if i := strings.IndexByte(escapeLetters, text[0]); i >= 0 {
		return escapedControls[i], 1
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
