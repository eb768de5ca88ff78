package winfunc

import (
	"context"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// Options are the surroundings of a Stream.
type Options struct {
	Context context.Context
	Env     *expr.Env
	// PieceRows is about how many rows are evaluated at once, where frames allow.
	PieceRows int
	// MaxBytes limits the rows that have to be held together.
	MaxBytes int64
	// Hold is told how much is held, and 0 at the end.
	Hold func(bytes int64)
	// Emit receives the rows, followed by a column for each call.
	Emit func(*vector.Batch) error
	// Overflow, if set, is told of each result that is too large, in place of failing. The row has an arbitrary value.
	Overflow func(error)
	// EmitCarries, if set, receives the rows after which a stretch can start, and the carries to start it with.
	EmitCarries func(rows, carries *vector.Batch) error
}

// Stream evaluates sorted rows a piece at a time. Each new partition starts a new stretch.
type Stream struct {
	Options
	window *Window
	held   piece
	// emitted counts the held rows that have been passed on, and stay only as context.
	emitted int
	// due is the number of held rows, and dueBytes their size, at which to evaluate next.
	due, dueBytes int
}

// piece is some stretches. They start at each partition, and at breaks.
type piece struct {
	rows   *vector.Batch
	breaks []int
	// carries has a row for each break.
	carries *vector.Batch
}

// pieceBytes ends a piece of wide rows early.
const pieceBytes = 2 * vector.BatchBytes

// NewStream returns a stream that has no rows yet.
func (w *Window) NewStream(o Options) *Stream {
	s := &Stream{Options: o, window: w, due: o.PieceRows, dueBytes: pieceBytes}
	s.held = piece{rows: vector.EmptyBatch(w.types), carries: vector.EmptyBatch(w.CarryTypes)}
	return s
}

// Break starts a new stretch with the next row. carry is one row, or nil if nothing is carried.
func (s *Stream) Break(carry *vector.Batch) {
	for i, col := range s.held.carries.Cols {
		if carry == nil {
			col.AppendNull()
		} else {
			col.AppendValue(carry.Cols[i], 0)
		}
	}
	s.held.carries.Len++
	s.held.breaks = append(s.held.breaks, s.held.rows.Len)
}

// Add takes the next rows, whose weights are positive.
func (s *Stream) Add(weighted *vector.Batch) error {
	return weighted.Expand(func(b *vector.Batch) error {
		for from := 0; from < b.Len; from += s.PieceRows {
			s.held.rows.Append(b.Slice(from, min(from+s.PieceRows, b.Len)))
			size := s.held.rows.MemorySize()
			s.Hold(int64(size))
			if s.held.rows.Len < s.due && size < s.dueBytes && !s.overflows() {
				continue
			}
			if err := s.drain(); err != nil {
				return err
			}
		}
		return s.Context.Err()
	})
}

func (s *Stream) overflows() bool { return int64(s.held.rows.MemorySize()) > s.MaxBytes }

// Finish passes on the remaining rows.
func (s *Stream) Finish() error {
	defer s.Hold(0)
	_, err := s.emitUntil(s.held.rows.Len, s.held.rows.Len)
	return err
}

// drain passes on the rows whose results no later row can change, and drops those that no result needs.
func (s *Stream) drain() error {
	if start := s.lastStretch(); start > 0 {
		if _, err := s.emitUntil(start, start); err != nil {
			return err
		}
		var carry *vector.Batch
		if last := len(s.held.breaks) - 1; last >= 0 && s.held.breaks[last] == start {
			carry = s.held.carries.Slice(last, last+1)
		}
		s.dropBefore(start, carry)
	} else if needed, settled := s.settledRows(); needed > 0 && settled >= s.emitted {
		carries, err := s.emitUntil(settled, s.held.rows.Len)
		if err != nil {
			return err
		}
		if carries != nil {
			carries = carries.Slice(needed-1, needed)
		}
		s.dropBefore(needed, carries)
	}
	s.due = s.held.rows.Len + max(s.PieceRows, s.held.rows.Len)
	s.dueBytes = 2*s.held.rows.MemorySize() + pieceBytes
	if s.overflows() {
		err := sqlerr.New(sqlerr.OutOfMemory,
			"a window function needs more than %d bytes of one partition in memory", s.MaxBytes)
		return sqlerr.WithHint(err, "raise the memory limit or work_mem, or use smaller partitions or frames")
	}
	return nil
}

func (s *Stream) lastStretch() int {
	start, lastBreak := s.held.rows.Len-1, 0
	if n := len(s.held.breaks); n > 0 {
		lastBreak = s.held.breaks[n-1]
	}
	for start > lastBreak && !s.window.startsPartition(s.held.rows, start) {
		start--
	}
	return start
}

// settledRows splits the only stretch: rows before settled have their final
// results, and the others do not read rows before needed.
func (s *Stream) settledRows() (needed, settled int) {
	if s.window.Reach == Partition {
		return 0, 0
	}
	rows := s.held.rows
	settled = rows.Len - 1
	margin := s.window.NewMargin(s.Env, Backward, rows, settled)
	for needed = settled; needed > 0; needed-- {
		zone := margin.Next(rows, needed-1)
		if zone == Outside {
			break
		} else if zone == Affected {
			settled--
		}
	}
	return needed, settled
}

// emitUntil evaluates the held rows before end, and passes on those before until.
// It returns the carry after each row if the window has carries.
func (s *Stream) emitUntil(until, end int) (*vector.Batch, error) {
	if end == 0 {
		return nil, nil
	}
	e := s.window.newEvaluation(s.Context, s.Env, piece{s.held.rows.Slice(0, end), s.held.breaks, s.held.carries})
	out, err := e.run()
	if err != nil {
		return nil, err
	}
	from := s.emitted
	s.emitted = until
	for _, o := range e.overflows {
		switch {
		case o.row < from || o.row >= until:
		case s.Overflow == nil:
			return nil, o.err
		default:
			s.Overflow(o.err)
		}
	}
	if err := e.emit(out, from, until, s.Emit); err != nil || s.window.Reach != Onward {
		return nil, err
	}
	if s.EmitCarries == nil {
		return e.carriesOut, nil
	}
	var ends []int32
	for i := from; i < until; i++ {
		if !s.window.readsPeers || int(e.groupStarts[e.groupOf[i]+1]) == i+1 {
			ends = append(ends, int32(i))
		}
	}
	width := len(e.rows.Cols)
	both := e.rows.WithCols(slices.Concat(e.rows.Cols, e.carriesOut.Cols)).Keep(ends)
	return e.carriesOut, both.Split(func(b *vector.Batch) error {
		return s.EmitCarries(b.WithCols(b.Cols[:width:width]), b.WithCols(b.Cols[width:]))
	})
}

func (s *Stream) dropBefore(start int, carry *vector.Batch) {
	rest := s.held.rows.Slice(start, s.held.rows.Len)
	s.held = piece{rows: vector.EmptyBatch(s.window.types), carries: vector.EmptyBatch(s.window.CarryTypes)}
	s.Break(carry)
	s.held.rows.Append(rest)
	s.emitted -= start
}
