package pattern

import (
	"encoding/binary"
	"slices"
	"unicode/utf8"
)

// An automaton reads text in one direction, and tells at each position whether what it has read matches
// a node. It follows all ways through the node at once, so a character costs at most the node's size.
// Each set of ways that it meets is kept as a state, with the state that each character leads to, and
// from then on a character costs one look-up.
type automaton struct {
	backward bool
	program  []instruction
	entry    int32

	starts [neighbourKinds]*state
	states map[string]*state
	// visited has, for each instruction, the last round that reached it.
	visited []int
	round   int
}

// An instruction tests its node, which is a character or a constraint. Without one, it leads on to both next and other.
type instruction struct {
	*node
	next, other int32
}

// accepting is the place in a program at which a match is complete.
const accepting = 0

type state struct {
	// places are the instructions that the last character led to, and passed is what that character was.
	places []int32
	passed neighbour
	// accepted is set if a match was complete before the last character. A constraint can tell only then.
	accepted bool

	// byClass has the successors for ASCII characters and for the edge, and others the rest.
	byClass []*state
	others  map[input]*state
}

// input is a character, with a bit for each lookaround that holds where it is met.
type input struct {
	character   rune
	lookarounds uint64
}

func newAutomaton(n *node, backward bool) *automaton {
	a := &automaton{backward: backward, program: make([]instruction, accepting+1), states: map[string]*state{}}
	a.entry = a.compile(n, accepting)
	a.visited = make([]int, len(a.program))
	return a
}

func (a *automaton) emit(i instruction) int32 {
	a.program = append(a.program, i)
	return int32(len(a.program) - 1)
}

// compile returns the place of instructions that match n and then go on to next.
func (a *automaton) compile(n *node, next int32) int32 {
	switch n.op {
	case opSequence, opGroup:
		lastFirst := slices.Backward(n.subs)
		if a.backward {
			lastFirst = slices.All(n.subs)
		}
		for _, sub := range lastFirst {
			next = a.compile(sub, next)
		}
		return next
	case opChoice:
		entry := a.compile(n.subs[0], next)
		for _, sub := range n.subs[1:] {
			entry = a.emit(instruction{next: entry, other: a.compile(sub, next)})
		}
		return entry
	case opRepeat:
		return a.compileRepeat(n, next)
	}
	return a.emit(instruction{node: n, next: next})
}

func (a *automaton) compileRepeat(n *node, next int32) int32 {
	entry, required := next, n.min
	if n.max == unbounded {
		loop := a.emit(instruction{other: next})
		body := a.compile(n.subs[0], loop)
		a.program[loop].next, entry = body, loop
		if required > 0 {
			entry, required = body, required-1
		}
	}
	for range n.max - n.min {
		entry = a.emit(instruction{next: a.compile(n.subs[0], entry), other: next})
	}
	for range required {
		entry = a.compile(n.subs[0], entry)
	}
	return entry
}

// advance returns the places that an input leads to, and whether a match is complete before it.
func (a *automaton) advance(from *state, in input, ahead neighbour) (places []int32, accepted bool) {
	before, after := from.passed, ahead
	if a.backward {
		before, after = after, before
	}
	a.round++
	for pending := slices.Clone(from.places); len(pending) > 0; {
		place := pending[len(pending)-1]
		if pending = pending[:len(pending)-1]; a.visited[place] == a.round {
			continue
		}
		a.visited[place] = a.round
		switch i := a.program[place]; {
		case place == accepting:
			accepted = true
		case i.node == nil:
			pending = append(pending, i.next, i.other)
		case i.op == opCharacter:
			if in.character != edge && i.set.has(in.character) {
				places = append(places, i.next)
			}
		case i.op == opAssertion && i.assertion.holds(before, after), i.op == opLookaround && in.lookarounds>>i.index&1 != 0:
			pending = append(pending, i.next)
		}
	}
	slices.Sort(places)
	return slices.Compact(places), accepted
}

// About how many bytes each thing takes that a matcher keeps.
const (
	instructionBytes = 24
	stateBytes       = 128
	successorBytes   = 48
)

// automatonFor returns the automaton of a node.
func (m *matcher) automatonFor(n *node, backward bool) *automaton {
	known := m.forward
	if backward {
		known = m.backward
	}
	a := known[n]
	if a == nil {
		a = newAutomaton(n, backward)
		m.keep(a, len(a.program)*instructionBytes)
		m.spend(len(a.program))
		known[n] = a
	}
	return a
}

// keep counts memory, and forgets all states and automata once they take too much.
func (m *matcher) keep(inUse *automaton, bytes int) {
	const leastAllowed, programsAllowed = 2 << 20, 8
	if m.kept += bytes; m.kept > leastAllowed+programsAllowed*instructionBytes*m.root.size {
		clear(m.forward)
		clear(m.backward)
		clear(inUse.states)
		clear(inUse.starts[:])
		m.kept = 0
	}
}

func (m *matcher) stateOf(a *automaton, places []int32, passed neighbour, accepted bool) *state {
	key := append(make([]byte, 0, 2+4*len(places)), byte(passed), 0)
	if accepted {
		key[1] = 1
	}
	for _, place := range places {
		key = binary.LittleEndian.AppendUint32(key, uint32(place))
	}
	s := a.states[string(key)]
	if s == nil {
		m.keep(a, stateBytes+2*len(key)+8*m.classCount)
		s = &state{places: places, passed: passed, accepted: accepted, byClass: make([]*state, m.classCount)}
		a.states[string(key)] = s
	}
	return s
}

func (m *matcher) neighbourOf(c rune) neighbour {
	if !m.hasAssertions {
		return otherCharacter
	}
	return neighbourOf(c)
}

func (m *matcher) startState(a *automaton, at int) *state {
	behind, _ := characterBefore(m.text, at)
	if a.backward {
		behind, _ = characterAt(m.text, at)
	}
	passed := m.neighbourOf(behind)
	if a.starts[passed] == nil {
		a.starts[passed] = m.stateOf(a, []int32{a.entry}, passed, false)
	}
	return a.starts[passed]
}

// successor returns the state that follows another when a character is met at an offset.
func (m *matcher) successor(a *automaton, from *state, c rune, at int) *state {
	in := input{character: c}
	for i, holds := range m.holding {
		if holds.has(at) {
			in.lookarounds |= 1 << i
		}
	}
	hasClass := c < utf8.RuneSelf && len(m.lookarounds) == 0
	if !hasClass {
		if known := from.others[in]; known != nil {
			return known
		}
	}
	ahead := m.neighbourOf(c)
	places, accepted := a.advance(from, in, ahead)
	m.spend(len(a.program))
	next := m.stateOf(a, places, ahead, accepted)
	if hasClass {
		from.byClass[m.classes[c-edge]] = next
		return next
	}
	if from.others == nil {
		from.others = map[input]*state{}
	}
	from.others[in] = next
	m.keep(a, successorBytes)
	return next
}

// scan reads the text from one offset towards another, and passes found each
// offset up to which it matches n, until found returns false.
func (m *matcher) scan(n *node, backward bool, from, to int, found func(at int) bool) {
	const stepsPerLook = 1 << 14
	if m.err != nil {
		return
	}
	a, text, steps := m.automatonFor(n, backward), m.text, 0
	for s, at := m.startState(a, from), from; m.err == nil; {
		ahead, step := at, 1
		if backward {
			ahead, step = at-1, -1
		}
		c := edge
		if uint(ahead) < uint(len(text)) {
			c = rune(text[ahead])
		}
		var next *state
		if c < utf8.RuneSelf {
			next = s.byClass[m.classes[c-edge]]
		} else if backward {
			c, step = characterBefore(text, at)
			step = -step
		} else {
			c, step = characterAt(text, at)
		}
		if next == nil {
			next = m.successor(a, s, c, at)
		}
		if next.accepted && !found(at) || at == to || len(next.places) == 0 {
			break
		}
		s, at = next, at+step
		if steps++; steps == stepsPerLook {
			m.spend(steps)
			steps = 0
		}
	}
	m.spend(steps + 1)
}
