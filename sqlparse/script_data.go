package sqlparse

import (
	"bytes"
	"errors"
	"io"

	"github.com/deltaloom/deltaloom/sqlparse/internal/scriptio"
)

// DataScript is a Script in which the rows of COPY FROM STDIN follow the statement, as pg_dump writes them.
type DataScript interface {
	Script
	// Data returns the lines after the last statement, up to the line \. or the end.
	// It must be read to its end before Next is called again.
	Data() io.Reader
}

func (s *script) Data() io.Reader { return &inlineData{in: s.in} }

type inlineData struct {
	in           *scriptio.Reader
	begun, ended bool
	line         []byte
}

var errAfterCopy = errors.New("the rows of COPY FROM STDIN must begin on the next line")

func (d *inlineData) Read(p []byte) (int, error) {
	if !d.begun {
		d.begun = true
		if rest := bytes.TrimSpace(d.in.Line()); len(rest) > 0 && !bytes.HasPrefix(rest, []byte("--")) {
			return 0, errAfterCopy
		}
	}
	if len(d.line) == 0 && !d.ended {
		if d.line = d.in.Line(); len(d.line) == 0 {
			return 0, d.in.Err()
		}
		d.ended = string(bytes.TrimRight(d.line, "\r\n")) == `\.`
	}
	if d.ended {
		return 0, io.EOF
	}
	n := copy(p, d.line)
	d.line = d.line[n:]
	return n, nil
}
