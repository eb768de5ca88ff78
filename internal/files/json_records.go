package files

import (
	"bytes"

	"github.com/deltaloom/deltaloom/internal/data/jsonb"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

var errNotObject = sqlerr.WithHint(badFormat("a row must be a JSON object"), "give one object a line, or an array of objects")

// jsonRecords finds the objects of JSON Lines, or of a document: an array of objects, or objects that span lines.
type jsonRecords struct {
	*File
	chunks     *chunker
	isDocument bool
	// open counts the arrays that have begun and not ended.
	open int
}

func (f *File) openJSON(in *input) (*jsonRecords, error) {
	chunks := f.newChunker(in)
	start, err := in.peek(peekSize)
	if err != nil {
		return nil, f.fail(err)
	}
	start = bytes.TrimSpace(start)
	if !bytes.Contains(start, []byte("\n")) && bytes.Contains(start, []byte("\r")) {
		chunks.lineEnd = '\r'
	}
	line, _, _ := bytes.Cut(start, []byte{chunks.lineEnd})
	line = bytes.TrimSpace(line)
	r := &jsonRecords{File: f, chunks: chunks}
	r.isDocument = len(line) > 0 && (line[0] == '[' || bytes.IndexByte([]byte("{[,"), line[len(line)-1]) >= 0 || bytes.Contains(line, []byte("}{")))
	chunks.cut = r.cut
	return r, nil
}

func (r *jsonRecords) cut(data []byte) (end int) {
	if !r.isDocument {
		return bytes.LastIndexByte(data, r.chunks.lineEnd) + 1
	}
	for size := objectEnd(data); size > 0; size = objectEnd(data[end:]) {
		end += size
	}
	return end
}

// objectEnd returns the position after the first whole object, or 0.
func objectEnd(data []byte) int {
	depth := 0
	for i := 0; i < len(data); i++ {
		switch data[i] {
		case '"':
			for i++; i < len(data) && data[i] != '"'; i++ {
				if data[i] == '\\' {
					i++
				}
			}
		case '{':
			depth++
		case '}':
			if depth--; depth <= 0 {
				return i + 1
			}
		}
	}
	return 0
}

// jsonRecord is an object's members in the order that they were written, or else what is wrong with it.
type jsonRecord struct {
	members []jsonb.Member
	fault
}

// each visits a chunk's records while visit returns true. It returns the arrays that the chunk opens, less those it closes.
func (r *jsonRecords) each(c chunk, visit func(jsonRecord) bool) (opened int) {
	lineEnd, clean := []byte{r.chunks.lineEnd}, r.checkText(c.data) == nil
	for data, line := c.data, c.line; ; {
		between := " \t\r\n"
		if r.isDocument {
			between += "[],"
		}
		rest := bytes.TrimLeft(data, between)
		gap := data[:len(data)-len(rest)]
		opened += bytes.Count(gap, []byte("[")) - bytes.Count(gap, []byte("]"))
		if line += bytes.Count(gap, lineEnd); len(rest) == 0 {
			return opened
		}
		end := bytes.IndexByte(rest, lineEnd[0])
		if r.isDocument {
			end = objectEnd(rest)
		}
		if end <= 0 {
			end = len(rest)
		}
		record := jsonRecord{fault: fault{line: line, text: view(bytes.TrimSpace(rest[:end]))}}
		if !clean {
			record.err = r.checkText(rest[:end])
		}
		if record.err == nil && rest[0] != '{' {
			record.err = errNotObject
		} else if record.err == nil {
			record.members, record.err = jsonb.ParseObject(record.text)
		}
		if !visit(record) {
			return opened
		}
		data, line = rest[end:], line+bytes.Count(rest[:end], lineEnd)
	}
}

// finish checks that the file was whole.
func (r *jsonRecords) finish() error {
	if r.open != 0 {
		return r.fail(badFormat("the brackets around its objects do not match: it may be cut short"))
	}
	return nil
}
