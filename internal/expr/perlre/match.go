package perlre

import (
	"regexp/syntax"
	"slices"
	"unicode"
	"unicode/utf8"

	"github.com/deltaloom/deltaloom/internal/support/effort"
)

// Package regexp cannot run these programs, as its word boundaries know only ASCII.

// thread is one way to have matched so far. Its bounds are shared, and copied before a change.
type thread struct {
	at     uint32
	bounds []int
}

// search follows all threads at once, in order of preference.
type search struct {
	program *syntax.Prog
	text    string
	// reached has, for each instruction, 1 more than the last offset at which a thread came to it.
	reached []int
}

// Find returns the bounds of the first match from an offset on, and of its groups, or nil.
func (r *Regexp) Find(text string, from int, meter *effort.Meter) (found []int, err error) {
	s := search{r.program, text, make([]int, len(r.program.Inst))}
	var threads, next []thread
	for offset := from; ; {
		if found == nil {
			bounds := slices.Repeat([]int{-1}, r.program.NumCap)
			bounds[0] = offset
			threads = s.add(threads, thread{uint32(r.program.Start), bounds}, offset)
		}
		if err := meter.Spend(len(s.reached)); err != nil {
			return nil, err
		}
		c, size := utf8.DecodeRuneInString(text[offset:])
		for _, t := range threads {
			instruction := &r.program.Inst[t.at]
			if instruction.Op == syntax.InstMatch {
				found = slices.Clone(t.bounds)
				found[1] = offset
				break
			}
			if size > 0 && instruction.MatchRune(c) {
				next = s.add(next, thread{instruction.Out, t.bounds}, offset+size)
			}
		}
		if size == 0 || found != nil && len(next) == 0 {
			return found, nil
		}
		threads, next, offset = next, threads[:0], offset+size
	}
}

// add takes t on to each instruction that reads a character or ends the match.
func (s *search) add(threads []thread, t thread, offset int) []thread {
	for s.reached[t.at] != offset+1 {
		s.reached[t.at] = offset + 1
		instruction := &s.program.Inst[t.at]
		next := instruction.Out
		switch instruction.Op {
		case syntax.InstNop:
		case syntax.InstFail:
			return threads
		case syntax.InstAlt, syntax.InstAltMatch:
			threads, next = s.add(threads, thread{next, t.bounds}, offset), instruction.Arg
		case syntax.InstCapture:
			t.bounds = slices.Clone(t.bounds)
			t.bounds[instruction.Arg] = offset
		case syntax.InstEmptyWidth:
			if syntax.EmptyOp(instruction.Arg)&^s.edgesAt(offset) != 0 {
				return threads
			}
		default:
			return append(threads, t)
		}
		t.at = next
	}
	return threads
}

func (s *search) edgesAt(offset int) syntax.EmptyOp {
	const wordEdges = syntax.EmptyWordBoundary | syntax.EmptyNoWordBoundary
	before, after := rune(-1), rune(-1)
	if offset > 0 {
		before, _ = utf8.DecodeLastRuneInString(s.text[:offset])
	}
	if offset < len(s.text) {
		after, _ = utf8.DecodeRuneInString(s.text[offset:])
	}
	edges := syntax.EmptyOpContext(before, after) &^ wordEdges
	if s.text[offset:] == "\n" {
		edges |= syntax.EmptyEndText
	}
	if isWordPart(before) != isWordPart(after) {
		return edges | syntax.EmptyWordBoundary
	}
	return edges | syntax.EmptyNoWordBoundary
}

func isWordPart(c rune) bool { return c == '_' || unicode.IsLetter(c) || unicode.IsNumber(c) }
