package winfunc

import "github.com/deltaloom/deltaloom/internal/plan"

// span is rows [from, to), and is empty unless from < to.
type span struct{ from, to int }

func (s span) size() int64 { return int64(max(s.to-s.from, 0)) }

// frame is the rows before an exclusion, the current row if it is spared, and the rows after.
type frame [3]span

func (f frame) size() int64 { return f[0].size() + f[1].size() + f[2].size() }

// row returns the row at a position in the frame, or -1.
func (f frame) row(position int64) int32 {
	for _, part := range f {
		if position >= 0 && position < part.size() {
			return int32(int64(part.from) + position)
		}
		position -= part.size()
	}
	return -1
}

// framer finds one call's frames. It is fastest when asked about rows in order.
type framer struct {
	*evaluation
	spec       plan.Frame
	start, end edge
}

// edge is one end of a frame.
type edge struct {
	plan.FrameBound
	// past is 1 for the end, which lies after the row, group or value that it names, and 0 for the start.
	past   int
	limits limitValues
	// last is where the search for a limit last ended.
	last int
}

func (e *evaluation) newFramer(c *call) *framer {
	newEdge := func(bound plan.FrameBound, limit *rangeLimit, past int) edge {
		out := edge{FrameBound: bound, past: past}
		if limit != nil {
			out.limits = limit.of(e.env, e.rows.Cols[limit.key.Column])
		}
		return out
	}
	return &framer{e, c.Frame, newEdge(c.Frame.Start, c.start, 0), newEdge(c.Frame.End, c.end, 1)}
}

func (f *framer) at(s stretch, i int) frame {
	from, to := f.locate(&f.start, s, i), f.locate(&f.end, s, i)
	var excluded, spared span
	switch f.spec.Exclude {
	case "":
		return frame{{from, to}}
	case "current row":
		excluded = span{i, i + 1}
	case "ties":
		spared = span{max(i, from), min(i+1, to)}
		fallthrough
	default:
		excluded = span{f.firstPeer(i), f.afterPeers(i)}
	}
	return frame{{from, min(to, excluded.from)}, spared, {max(from, excluded.to), to}}
}

func (f *framer) locate(e *edge, s stretch, i int) int {
	switch {
	case e.Unbounded:
		return s.start + e.past*(s.end-s.start)
	case e.Value != nil:
		ordering := f.rows.Cols[e.limits.key.Column]
		at := min(max(e.last, s.start), s.end)
		for at > s.start && e.limits.compare(ordering, at-1, i) >= e.past {
			at--
		}
		for at < s.end && e.limits.compare(ordering, at, i) < e.past {
			at++
		}
		e.last = at
		return at
	case f.spec.Unit == "rows":
		return clamp(int64(i+e.past)+e.Offset, s.start, s.end)
	}
	group := clamp(int64(f.groupOf[i])+int64(e.past)+e.Offset, int(f.groupOf[s.start]), int(f.groupOf[s.end-1])+1)
	return int(f.groupStarts[group])
}

func clamp(value int64, low, high int) int { return int(min(max(value, int64(low)), int64(high))) }
