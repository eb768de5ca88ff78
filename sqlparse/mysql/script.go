package mysql

import (
	"errors"
	"io"

	"github.com/deltaloom/deltaloom/sqlparse"
	"github.com/deltaloom/deltaloom/sqlparse/internal/scriptio"
)

// script finds the semicolons that are outside strings and comments. Its idea
// of those must match the scanner's, which FuzzParse checks.
type script struct{ in *scriptio.Reader }

func (s *script) Unfinished() bool { return s.in.IsOpen() }

func (s *script) Next() (sqlparse.Source, error) {
	s.in.SkipByteOrderMark()
	for {
		c, ok := s.in.Peek(0)
		switch {
		case !ok && (!s.in.IsOpen() || !errors.Is(s.in.Err(), io.EOF)):
			s.in.Discard()
			return sqlparse.Source{}, s.in.Err()
		case !ok, c == ';' && s.in.IsOpen():
			s.in.Next()
			text, start := s.in.Take()
			return sqlparse.Source{Text: text, Start: start}, nil
		case c == ';', isSpace(c):
			s.in.Next()
		case c == '#', c == '-' && s.atDashComment():
			s.skipLine()
		case c == '/' && s.in.HasPrefix("/*"):
			s.skipComment()
		default:
			s.in.Open()
			if s.in.Next(); isQuote(c) {
				s.in.SkipQuoted(c, c != '`')
			}
		}
	}
}

func (s *script) atDashComment() bool {
	if !s.in.HasPrefix("--") {
		return false
	}
	c, _ := s.in.Peek(2)
	return c <= ' '
}

func (s *script) skipLine() {
	for c, ok := s.in.Next(); ok && c != '\n'; {
		c, ok = s.in.Next()
	}
}

func (s *script) skipComment() {
	keep := s.in.IsOpen() || s.in.HasPrefix("/*!") || s.in.HasPrefix("/*M!")
	s.in.Open()
	s.in.Accept("/*")
	for !s.in.Accept("*/") {
		if _, ok := s.in.Next(); !ok {
			return
		}
	}
	if !keep {
		s.in.Discard()
	}
}
