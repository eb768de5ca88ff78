package files

import (
	"bytes"
	"errors"
	"strings"
)

// syntax says how text is divided into records and fields: as CSV, or in PostgreSQL's text format.
type syntax struct {
	csv                      bool
	null                     string
	delimiter, quote, escape byte
	// comment begins a line that is no record. It is 0 for none.
	comment byte
	// lineEnd is a newline, or a carriage return if the file has those alone.
	lineEnd byte
	// spaced is set if a space goes with each delimiter.
	spaced bool
}

// usualDelimiters are those that a file need not name, the default first.
const usualDelimiters = ",;\t|"

// lineEndOf goes by the first record, whose delimiter may not be known yet.
func (s syntax) lineEndOf(start []byte) byte {
	isOpen, beforeField := false, usualDelimiters+" "+string(s.delimiter)
	for i := 0; i < len(start); i++ {
		switch c := start[i]; {
		case isOpen && s.escapes(start[i:]):
			i++
		case s.csv && c == s.quote:
			isOpen = !isOpen && (i == 0 || strings.IndexByte(beforeField, start[i-1]) >= 0)
		case !isOpen && (c == '\r' || c == '\n'):
			if rest := bytes.TrimLeft(start[i:], "\r"); len(rest) > 0 && rest[0] != '\n' {
				return '\r'
			}
			return '\n'
		}
	}
	return '\n'
}

func (s syntax) escapes(text []byte) bool {
	return text[0] == s.escape && len(text) > 1 && (text[1] == s.quote || text[1] == s.escape)
}

// cutLines returns the length of the whole lines that data starts with.
func (s syntax) cutLines(data []byte) int { return bytes.LastIndexByte(data, s.lineEnd) + 1 }

// cut returns the length of the whole records that data starts with.
func (s syntax) cut(data []byte) int {
	if s.csv {
		return s.cutQuoted(data)
	}
	for end := s.cutLines(data); end > 0; end = s.cutLines(data[:end-1]) {
		line := bytes.TrimRight(data[:end-1], "\r")
		if backslashes := len(line) - len(bytes.TrimRight(line, `\`)); backslashes%2 == 0 {
			return end
		}
	}
	return 0
}

// cutQuoted cannot count quotes, since an inch mark opens nothing. It scans instead, but only from
// the last place that is surely outside quotes to the last quote, which is usually no distance at all.
func (s syntax) cutQuoted(data []byte) int {
	for {
		data = data[:s.cutLines(data)]
		if bytes.IndexByte(data, s.quote) < 0 { // Searching forward is many times faster.
			return len(data)
		}
		records, lastQuote := s.scan(chunk{data: data}), bytes.LastIndexByte(data, s.quote)
		outside := s.lastFieldEnd(data[:min(lastQuote+2, len(data))])
		isOpen := false
		for records.at = outside; records.at <= lastQuote && !isOpen; {
			isOpen = errors.Is(records.next(), errOpenQuote)
		}
		switch {
		case !isOpen:
			return len(data)
		case records.from > outside || outside == 0:
			return records.from
		}
		data = data[:outside] // The open record began before that place.
	}
}

// lastFieldEnd returns the position after the last quote that surely ends a field, or 0.
// Between text and a delimiter a quote either closes quotes or is text itself.
func (s syntax) lastFieldEnd(data []byte) int {
	if s.escape != s.quote || s.comment != 0 {
		return 0
	}
	ends := []byte{s.delimiter, '\r', '\n'}
	notText := []byte{s.delimiter, '\r', '\n', ' ', '\t', s.quote}
	for at := bytes.LastIndexByte(data, s.quote); at > 0; at = bytes.LastIndexByte(data[:at], s.quote) {
		if bytes.IndexByte(notText, data[at-1]) < 0 && bytes.IndexByte(ends, data[at+1]) >= 0 {
			return at + 1
		}
	}
	return 0
}
