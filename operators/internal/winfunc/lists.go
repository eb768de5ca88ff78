package winfunc

import (
	"cmp"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/plan"
)

// lister computes array_agg or string_agg, whose cost is the size of their results. Those of a
// piece can take the square of its own size, so they are made only as their rows are passed on.
type lister struct {
	*framer
	call    *call
	column  int
	values  *vector.Vector
	ranks   []int32
	members []int32
	// nextCounted lets a frame skip the rows that add nothing.
	nextCounted []int

	// out holds the results that have not been taken, and last the frame of the latest.
	out     *vector.Vector
	last    frame
	started bool
	// latest is that result, if it has been taken.
	latest *vector.Vector
}

// list returns a stand-in for c's results, which emit replaces.
func (e *evaluation) list(c *call, values *vector.Vector, counted []bool) *vector.Vector {
	l := &lister{
		framer: e.newFramer(c), call: c, column: len(e.rows.Cols) + slices.Index(e.window.calls, c), values: values,
		ranks: e.argumentRanks(c.Aggregate), nextCounted: make([]int, e.rows.Len+1), out: &vector.Vector{Type: c.result},
	}
	l.nextCounted[e.rows.Len] = e.rows.Len
	for i := e.rows.Len - 1; i >= 0; i-- {
		l.nextCounted[i] = i
		if !counted[i] {
			l.nextCounted[i] = l.nextCounted[i+1]
		}
	}
	e.listers = append(e.listers, l)
	return vector.New(c.result, e.rows.Len)
}

// add appends the result for row i, and returns the bytes that it took.
func (l *lister) add(s stretch, i int) int {
	current, size := l.at(s, i), len(l.out.Data)
	if l.started && current == l.last {
		if l.out.Len() == 0 {
			l.out = l.latest
		} else {
			repeatLast(l.out)
		}
		return 0
	}
	l.members, l.last, l.started = l.members[:0], current, true
	for _, part := range current {
		for row := l.nextCounted[part.from]; row < part.to; row = l.nextCounted[row+1] {
			l.members = append(l.members, int32(row))
		}
	}
	slices.SortFunc(l.members, func(a, b int32) int { return cmp.Compare(l.ranks[a], l.ranks[b]) })
	l.appendList()
	return len(l.out.Data) - size
}

func (l *lister) appendList() {
	spec := l.call.Aggregate
	switch {
	case len(l.members) == 0:
		l.out.AppendNull()
	case spec.Func == plan.ArrayAgg:
		l.out.AppendElements(l.values.Take(l.members))
	default:
		var text []byte
		for i, row := range l.members {
			if i > 0 {
				text = append(text, l.rows.Cols[spec.Args[1]].Bytes(int(row))...)
			}
			text = append(text, l.values.Bytes(int(row))...)
		}
		l.out.AppendBytes(text)
	}
}

func (l *lister) take() *vector.Vector {
	taken, last := l.out, l.out.Len()-1
	value := taken.Bytes(last)
	l.latest = &vector.Vector{Type: taken.Type, Words: []int64{vector.Ref(0, len(value))}, Data: value}
	if taken.IsNull(last) {
		l.latest.SetNull(0)
	}
	l.out = &vector.Vector{Type: taken.Type}
	return taken
}

// emit passes on rows [from, until) of what run returned.
func (e *evaluation) emit(out *vector.Batch, from, until int, emit func(*vector.Batch) error) error {
	if e.listers == nil {
		return out.Slice(from, until).Split(emit)
	}
	size := 0
	for _, s := range e.stretches {
		for i := max(s.start, from); i < min(s.end, until); i++ {
			if err := e.ctx.Err(); err != nil {
				return err
			}
			for _, l := range e.listers {
				size += l.add(s, i)
			}
			if size < vector.BatchBytes && i+1-from < vector.BatchSize && i+1 < until {
				continue
			}
			rows := out.Slice(from, i+1)
			rows = rows.WithCols(slices.Clone(rows.Cols))
			for _, l := range e.listers {
				rows.Cols[l.column] = l.take()
			}
			if err := rows.Split(emit); err != nil {
				return err
			}
			from, size = i+1, 0
		}
	}
	return nil
}
