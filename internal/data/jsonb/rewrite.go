package jsonb

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unsafe"
)

func rewrite(text string) (_ Value, ok bool) {
	// The room is for spaces, and for sorting a small object.
	r := rewriter{text: text, out: make([]byte, 0, len(text)+len(text)/8+min(len(text)*5/4, 256))}
	ok = r.value(0) && r.peek() == 0 && r.at == len(text)
	return Value(unsafe.String(unsafe.SliceData(r.out), len(r.out))), ok
}

// rewriter copies the JSON that applications mostly write to its canonical form, in one pass and without a
// tree. Its methods return false at anything else, such as an error or an exponent, which is left to parseTree.
type rewriter struct {
	text string
	at   int
	out  []byte
}

const (
	// rewrittenDepth bounds how often sorting the members of objects moves a byte.
	rewrittenDepth = 16
	// rewrittenDigits is far below the limits of a numeric.
	rewrittenDigits = 100
)

// peek skips white space and returns the next byte, or 0 at the end.
func (r *rewriter) peek() byte {
	for ; r.at < len(r.text); r.at++ {
		if c := r.text[r.at]; c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (r *rewriter) copyTo(end int) bool {
	r.out, r.at = append(r.out, r.text[r.at:end]...), end
	return true
}

// mark copies c if that comes next.
func (r *rewriter) mark(c byte) bool {
	if r.peek() != c {
		return false
	}
	r.out, r.at = append(r.out, c), r.at+1
	if c == ',' || c == ':' {
		r.out = append(r.out, ' ')
	}
	return true
}

func (r *rewriter) value(depth int) bool {
	switch r.peek() {
	case '"':
		return r.quoted(true)
	case '{':
		return depth < rewrittenDepth && r.object(depth)
	case '[':
		return depth < rewrittenDepth && r.array(depth)
	case 't':
		return r.word("true")
	case 'f':
		return r.word("false")
	case 'n':
		return r.word("null")
	}
	return r.number()
}

func (r *rewriter) word(word string) bool {
	return strings.HasPrefix(r.text[r.at:], word) && r.copyTo(r.at+len(word))
}

func (r *rewriter) quoted(mayHaveEscapes bool) bool {
	for text, end := r.text, r.at+1; end < len(text); end++ {
		switch c := text[end]; {
		case c == '"':
			return r.copyTo(end + 1)
		case c == '\\':
			end++
			if !mayHaveEscapes || end == len(text) || strings.IndexByte(`"\bfnrt`, text[end]) < 0 {
				return false
			}
		case c < ' ':
			return false
		}
	}
	return false
}

func (r *rewriter) afterDigits(at int) int {
	for at < len(r.text) && r.text[at]-'0' <= 9 {
		at++
	}
	return at
}

func (r *rewriter) number() bool {
	start := r.at
	if strings.HasPrefix(r.text[start:], "-") {
		start++
	}
	end := r.afterDigits(start)
	if end == start || r.text[start] == '0' && end > start+1 {
		return false
	}
	if point := end; strings.HasPrefix(r.text[point:], ".") {
		end = r.afterDigits(point + 1)
		if end == point+1 {
			return false
		}
	}
	isNegativeZero := start > r.at && strings.Trim(r.text[start:end], "0.") == ""
	return !isNegativeZero && end-start <= rewrittenDigits && r.copyTo(end)
}

func (r *rewriter) array(depth int) bool {
	r.mark('[')
	for isFirst := true; !r.mark(']'); isFirst = false {
		if !isFirst && !r.mark(',') || !r.value(depth+1) {
			return false
		}
	}
	return true
}

// placed is where a member is in the output.
type placed struct{ start, keyEnd, end int }

func (r *rewriter) object(depth int) bool {
	r.mark('{')
	members, isSorted := make([]placed, 0, 16), true
	for !r.mark('}') {
		if len(members) > 0 && !r.mark(',') {
			return false
		}
		member := placed{start: len(r.out)}
		if r.peek() != '"' || !r.quoted(false) {
			return false
		}
		member.keyEnd = len(r.out)
		if !r.mark(':') || !r.value(depth+1) {
			return false
		}
		member.end = len(r.out)
		isSorted = isSorted && (len(members) == 0 || r.compare(members[len(members)-1], member) < 0)
		members = append(members, member)
	}
	return isSorted || r.sort(members)
}

func (r *rewriter) compare(a, b placed) int {
	if order := cmp.Compare(a.keyEnd-a.start, b.keyEnd-b.start); order != 0 {
		return order
	}
	return bytes.Compare(r.out[a.start:a.keyEnd], r.out[b.start:b.keyEnd])
}

// sort reorders the members of the object that ends the output, by way of the room after it.
func (r *rewriter) sort(members []placed) bool {
	start, end := members[0].start, len(r.out)
	slices.SortFunc(members, r.compare)
	for i, member := range members {
		if i > 0 {
			if r.compare(members[i-1], member) == 0 {
				return false
			}
			r.out = append(r.out, ", "...)
		}
		r.out = append(r.out, r.out[member.start:member.end]...)
	}
	copy(r.out[start:], r.out[end:])
	r.out = r.out[:end]
	return true
}
