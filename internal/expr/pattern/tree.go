package pattern

import (
	"slices"
	"unicode/utf8"
)

type operator uint8

const (
	opCharacter operator = iota
	opAssertion
	opLookaround
	opSequence
	opChoice
	opRepeat
	opGroup
)

// preference is whether an expression takes as much text as it can or as little. One that can have only one length has none.
type preference uint8

const (
	longest preference = 1 << iota
	shortest
)

// unbounded is the most copies that * and + allow.
const unbounded = -1

// node is a part of a regular expression. It never changes once it has been built.
type node struct {
	op   operator
	subs []*node

	set       *characterSet
	assertion assertion
	// index is the number of a group or of a lookaround.
	index    int
	min, max int

	// size is about the number of instructions that it compiles to.
	size     int
	prefers  preference
	captures bool
	// isMixed is set if it has both preferences within it.
	isMixed bool

	// rests is what has to match after each part of a sequence, or after each copy of a repetition. Only what captures has it.
	rests []*node
}

func character(set *characterSet) *node { return &node{op: opCharacter, set: set, size: 1} }

func constraint(a assertion) *node { return &node{op: opAssertion, assertion: a, size: 1} }

// parent returns a node with the first preference among subs, unless it has its own.
func parent(op operator, own preference, subs ...*node) *node {
	n, all := &node{op: op, subs: subs, prefers: own, size: 1}, own
	for _, sub := range subs {
		if n.prefers == 0 {
			n.prefers = sub.prefers
		}
		all |= sub.prefers
		n.size = min(n.size+sub.size, largestRegexp)
		n.captures, n.isMixed = n.captures || sub.captures, n.isMixed || sub.isMixed
	}
	n.isMixed = n.isMixed || all == longest|shortest
	return n
}

func group(index int, sub *node) *node {
	n := parent(opGroup, 0, sub)
	n.index, n.captures = index, true
	return n
}

func choice(branches []*node) *node {
	if len(branches) == 1 {
		return branches[0]
	}
	return parent(opChoice, longest, branches...)
}

// sequence joins pieces into the parts among which a match is divided. Neighbours that capture
// nothing and agree in their preference make one part, which takes its share as a whole.
func sequence(pieces []*node) *node {
	var parts []*node
	start, prefers := 0, preference(0)
	endRun := func(end int) {
		if end > start {
			parts = append(parts, parent(opSequence, 0, pieces[start:end]...))
		}
	}
	for i, piece := range pieces {
		if prefers |= piece.prefers; !piece.captures && !piece.isMixed && prefers != longest|shortest {
			continue
		}
		endRun(i)
		if i == len(pieces)-1 && piece.op == opRepeat && piece.min == 1 && piece.max == 1 && piece.subs[0].prefers == 0 {
			// In this one place PostgreSQL overlooks the preference of {1,1}.
			piece = piece.subs[0]
		}
		parts, start, prefers = append(parts, piece), i+1, 0
	}
	endRun(len(pieces))
	if len(parts) == 1 {
		return parts[0]
	}
	n := parent(opSequence, 0, parts...)
	for i := 1; n.captures && i < len(parts); i++ {
		n.rests = append(n.rests, &node{op: opSequence, subs: parts[i:]})
	}
	return n
}

func repeat(sub *node, least, most int, prefers preference) *node {
	if most == 0 {
		return parent(opSequence, 0)
	}
	n := parent(opRepeat, prefers, sub)
	n.min, n.max, n.size = least, most, min((sub.size+1)*max(least, most, 1), largestRegexp)
	copies := func(least, most int) *node { return &node{op: opRepeat, subs: n.subs, min: least, max: most} }
	switch {
	case !n.captures:
	case most == unbounded:
		n.rests = []*node{copies(max(least-1, 0), unbounded)}
	case least > 0:
		n.rests = []*node{copies(least-1, most-1)}
	default:
		for left := most - 1; left > 0; left-- {
			n.rests = append(n.rests, copies(0, left))
		}
	}
	return n
}

var anyText = repeat(character(&characterSet{negated: true}), 0, unbounded, longest)

// isAnchored reports whether every match starts where the text does.
func (n *node) isAnchored() bool {
	switch n.op {
	case opSequence, opGroup:
		return len(n.subs) > 0 && n.subs[0].isAnchored()
	case opChoice:
		return !slices.ContainsFunc(n.subs, func(branch *node) bool { return !branch.isAnchored() })
	}
	return n.op == opAssertion && n.assertion == textStart
}

// appendPrefix appends text with which every match starts, and reports whether that is all of the match.
func (n *node) appendPrefix(prefix []byte) (_ []byte, isAll bool) {
	switch n.op {
	case opCharacter:
		if c, ok := n.set.only(); ok {
			return utf8.AppendRune(prefix, c), true
		}
	case opAssertion, opLookaround:
		return prefix, true
	case opSequence, opGroup:
		isAll = true
		for i := 0; i < len(n.subs) && isAll; i++ {
			prefix, isAll = n.subs[i].appendPrefix(prefix)
		}
	}
	return prefix, isAll
}
