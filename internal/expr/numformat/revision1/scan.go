package revision1

import (
	"strings"
	"unicode/utf8"
)

// scanner collects a number from text, about one character for each piece of a template.
type scanner struct {
	rest              string
	digits            []byte
	negative, inScale bool
	decimals          int
}

func (s *scanner) accept(characters string) bool {
	if s.rest == "" || strings.IndexByte(characters, s.rest[0]) < 0 {
		return false
	}
	s.rest = s.rest[1:]
	return true
}

// skip passes over one character, unless it could be part of the number.
func (s *scanner) skip() {
	if _, size := utf8.DecodeRuneInString(s.rest); !strings.ContainsAny(s.rest[:size], "0123456789.,+-") {
		s.rest = s.rest[size:]
	}
}

// Scan returns the number in text, in positional notation, or no digits if it has none.
func (t *Template) Scan(text string) string {
	s := scanner{rest: text}
	for _, p := range t.pieces {
		switch p.pattern {
		case "0", "9", ".", "D":
			s.scanDigit(t)
		case ",", "G":
			s.accept(",")
		case "MI", "SG", "PL":
			if p.pattern != "PL" && s.accept("-") {
				s.negative = true
			} else if p.pattern == "MI" || !s.accept("+") {
				s.skip()
			}
		case "L", "TH":
			for range len(p.pattern) {
				s.skip()
			}
		case "":
			s.rest = s.rest[min(len(p.text), len(s.rest)):]
		}
	}
	if s.negative {
		return "-" + string(s.digits)
	}
	return string(s.digits)
}

func (s *scanner) scanDigit(t *Template) {
	s.accept(" ")
	if len(s.digits) == 0 {
		if s.accept("-") || t.signAfter[0] == ">" && s.accept("<") {
			s.negative = true
		} else {
			s.accept("+")
		}
	}
	if s.rest == "" {
		return
	}
	c := s.rest[0]
	switch s.rest = s.rest[1:]; {
	case c-'0' <= 9 && s.inScale && s.decimals == t.Decimals:
	case c-'0' <= 9:
		if s.digits = append(s.digits, c); s.inScale {
			s.decimals++
		}
	case c == '.' && t.hasPoint && !s.inScale:
		s.digits, s.inScale = append(s.digits, c), true
	case c == '-' && len(s.digits) > 0 && t.signBefore[0] == "":
		s.negative = true
	}
	if (t.signAfter[1] == "+" || t.signBefore[1] == "+") && len(s.digits) > 0 && strings.HasPrefix(s.rest, "-") {
		s.negative = true
	}
}
