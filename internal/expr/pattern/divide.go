package pattern

// A match is divided from the outside in and from left to right. Each part takes as much or as little
// as it prefers, among the shares that leave a match for the rest. For ^(a*?)(a*b)$ in "aab", a pass
// backward finds that a*b fits from 0, 1 and 2, and the first group takes the shortest share that
// ends at one of these. No choice is ever taken back, so the time is polynomial.

// divide sets the bounds of the groups in n, which is known to match from start to end.
func (m *matcher) divide(n *node, start, end int, bounds []int) {
	if !n.captures {
		return
	}
	switch n.op {
	case opGroup:
		bounds[2*n.index], bounds[2*n.index+1] = start, end
		m.divide(n.subs[0], start, end, bounds)
	case opChoice:
		for i, branch := range n.subs {
			if i == len(n.subs)-1 || m.matchesExactly(branch, start, end) {
				m.divide(branch, start, end, bounds)
				return
			}
		}
	case opSequence:
		m.divideSequence(n, start, end, bounds)
	case opRepeat:
		if last, ok := m.lastCopy(n, start, end); ok {
			m.divide(n.subs[0], last, end, bounds)
		}
	}
}

func (m *matcher) divideSequence(n *node, start, end int, bounds []int) {
	last := len(n.subs) - 1
	for !n.subs[last].captures {
		last--
	}
	for i, part := range n.subs[:last+1] {
		middle := end
		if i < len(n.rests) {
			m.findFitting(n.rests[i], start, end)
			middle = m.share(part, part.prefers, start, start, end)
		}
		m.divide(part, start, middle, bounds)
		start = middle
	}
}

// lastCopy returns where the last copy of a repetition starts, if there is one. Only that one captures.
func (m *matcher) lastCopy(n *node, start, end int) (int, bool) {
	body := n.subs[0]
	switch {
	case n.min > 0 && n.max == 1:
		return start, true
	case n.min > 0:
		// All the copies before the last take their share as one.
		m.findFitting(body, start, end)
		return m.share(n.rests[0], n.prefers, start, start, end), true
	case start == end:
		return start, body.prefers != shortest && m.matchesExactly(body, start, end)
	}
	for count := 0; n.max == unbounded || count < len(n.rests); count++ {
		if count < len(n.rests) {
			m.findFitting(n.rests[count], start, end)
		}
		middle := m.share(body, body.prefers, start, start+1, end)
		if middle == end {
			break
		}
		start = middle
	}
	return start, true
}

func (m *matcher) matchesExactly(n *node, start, end int) (matches bool) {
	m.scan(n, false, start, end, func(at int) bool {
		matches = at == end
		return true
	})
	return matches
}

func (m *matcher) findFitting(rest *node, start, end int) {
	m.fitting.reset(start, end)
	m.scan(rest, true, end, start, m.fitting.add)
}

// share returns the fitting offset, from least on, at which a match of n from start prefers to end.
func (m *matcher) share(n *node, prefers preference, start, least, end int) int {
	middle := end
	m.scan(n, false, start, end, func(at int) bool {
		if at < least || !m.fitting.has(at) {
			return true
		}
		middle = at
		return prefers != shortest
	})
	return middle
}
