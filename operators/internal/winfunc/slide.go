package winfunc

import (
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// fold describes an aggregate by partial results that can be joined in any
// grouping. The zero T stands for no rows. Nothing is ever subtracted, so a row
// that has left a frame leaves no trace.
type fold[T any] struct {
	leaf    func(row int) T
	combine func(earlier, later T) T
	// finish appends the result to out. It fails only if that is too large for its type.
	finish func(out *vector.Vector, total T) error
	// load and store read and append a carry. They are needed if the call has one.
	load  func(carries *vector.Vector, i int) T
	store func(carries *vector.Vector, total T)
}

// over computes f for every row's frame, in amortised constant time a row.
func (f fold[T]) over(e *evaluation, c *call) (*vector.Vector, error) {
	out, frames := vector.WithCapacity(c.result, e.rows.Len), e.newFramer(c)
	var carries *vector.Vector
	if e.keepsCarry(c) {
		carries = vector.WithCapacity(e.window.CarryTypes[c.carry], e.rows.Len)
		e.setCarry(c, carries)
	}
	var sliders [len(frame{})]slider[T]
	for _, s := range e.stretches {
		var carried T
		if carries != nil && s.carry >= 0 && !e.carries.Cols[0].IsNull(s.carry) {
			carried = f.load(e.carries.Cols[c.carry], s.carry)
		}
		var last frame
		var overflow error
		for i, running := s.start, carried; i < s.end; i++ {
			if carries != nil {
				running = f.combine(running, f.leaf(i))
				f.store(carries, running)
			}
			current := frames.at(s, i)
			if i > s.start && current == last {
				repeatLast(out)
				e.noteOverflow(i, overflow)
				continue
			}
			total := carried
			for k, part := range current {
				if part.from < part.to {
					total = f.combine(total, sliders[k].total(&f, part))
				}
			}
			overflow = f.finish(out, total)
			if overflow != nil && out.Len() == i {
				out.AppendNull()
			}
			e.noteOverflow(i, overflow)
			last = current
		}
	}
	return out, nil
}

// repeatLast appends v's last value again, sharing its bytes.
func repeatLast(v *vector.Vector) {
	if last := v.Len() - 1; v.IsNull(last) {
		v.AppendNull()
	} else {
		v.AppendWord(v.Words[last])
	}
}

// slider folds a span that mostly moves forward. It keeps the fold from each row
// in [start, middle) up to middle, and the fold of [middle, end).
type slider[T any] struct {
	start, middle, end int
	suffixes           []T
	recent             T
}

func (s *slider[T]) total(f *fold[T], rows span) T {
	var none T
	switch {
	case rows.from >= s.end:
		s.start, s.middle, s.end, s.recent = rows.from, rows.from, rows.from, none
	case rows.from < s.start || rows.from > s.middle || rows.to < s.end:
		s.start, s.middle, s.end, s.recent = rows.from, rows.to, rows.to, none
		s.suffixes = slices.Grow(s.suffixes[:0], rows.to-rows.from)[:rows.to-rows.from]
		suffix := none
		for i := rows.to - 1; i >= rows.from; i-- {
			suffix = f.combine(f.leaf(i), suffix)
			s.suffixes[i-rows.from] = suffix
		}
	}
	for ; s.end < rows.to; s.end++ {
		s.recent = f.combine(s.recent, f.leaf(s.end))
	}
	if rows.from == s.middle {
		return s.recent
	}
	return f.combine(s.suffixes[rows.from-s.start], s.recent)
}
