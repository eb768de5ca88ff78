package core

import (
	"cmp"
	"errors"
	"runtime"
	"slices"
	"sync"

	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/support/parallel"
	"github.com/deltaloom/deltaloom/state"
)

// A large scan is divided into morsels of a chunk each, and the filters and projections above it take
// each morsel through on whichever core is free. Whoever reads them chooses how they arrive. InOrder
// gives exactly the batches of a run on one core, so any operator can use it. AtOnce gives each core's
// batches to a receiver of its own, for an operator that can put its results together afterwards.
// Both fail as a run on one core would, with the error of the first morsel that has one.

// Morsels is an operator's change in parts that can be computed at the same time. The zero value says that it has none.
type Morsels struct {
	Count int
	// Run passes on the batches of one part. s is a lane, which is a copy of the step for one goroutine.
	Run func(s *Step, morsel int, emit Emitter) error
}

// Divisible is an operator whose change may be had in morsels, in place of a call of Changes.
type Divisible interface {
	Divide(s *Step) (Morsels, error)
}

// FewestMorsels is the least that is worth starting another core for.
const FewestMorsels = 3

// laneBytes is roughly what the morsels take that one core has on their way.
const laneBytes = 4 << 20

// Lanes returns how many morsels may be computed at a time.
func (s *Step) Lanes() int {
	return min(s.Workers, runtime.GOMAXPROCS(0), int(s.Store.SpillBytes()/laneBytes))
}

// Divide returns the morsels of op, if it has any.
func Divide(s *Step, op Operator) (Morsels, error) {
	if divisible, is := op.(Divisible); is && s.Workers > 1 {
		return divisible.Divide(s)
	}
	return Morsels{}, nil
}

// Through returns the morsels with a further stage, which must be safe for concurrent use.
func (m Morsels) Through(stage func(lane *Step, b *vector.Batch, emit Emitter) error) Morsels {
	return Morsels{m.Count, func(s *Step, morsel int, emit Emitter) error {
		return m.Run(s, morsel, func(b *vector.Batch) error { return stage(s, b, emit) })
	}}
}

// newLane returns a copy of s that counts its work apart. It shares the trees and the locals.
func (s *Step) newLane() *Step {
	lane := *s
	lane.Context = new(*s.Context)
	lane.Stats, lane.Progress, lane.Memory = Stats{}, nil, RunMemory{}
	return &lane
}

func (s *Step) endLane(lane *Step) {
	s.Work.Resize(&lane.Memory.Batch, 0)
	s.Stats.RowsRead += lane.Stats.RowsRead
	for kind, bytes := range lane.Stats.peaks {
		s.Stats.NotePeak(MemoryKind(kind), bytes)
	}
}

// Receiver takes the batches of one lane. Finish follows unless a lane has failed.
type Receiver interface {
	Receive(*vector.Batch) error
	Finish() error
}

// AtOnce passes each morsel to one of some receivers, in no fixed order.
func (m Morsels) AtOnce(s *Step, newReceiver func(lane *Step, lanes int) Receiver) error {
	lanes := make([]*Step, min(s.Lanes(), m.Count))
	for i := range lanes {
		lanes[i] = s.newLane()
		defer s.endLane(lanes[i])
	}
	queue := newMorselQueue(m.Count, len(lanes))
	err := parallel.Do(len(lanes), func(i int) error {
		lane := lanes[i]
		receiver := newReceiver(lane, len(lanes))
		for morsel := queue.next(i); morsel >= 0; morsel = queue.next(i) {
			if err := m.Run(lane, morsel, receiver.Receive); err != nil {
				queue.fail(morsel, err)
				receiver = discarding{}
			}
			if i == 0 { // the caller's goroutine
				rows := s.Stats.RowsRead + lane.Stats.RowsRead*int64(len(lanes))
				s.Progress.Advance(rows, rows)
			}
		}
		if queue.failure() != nil {
			return nil
		}
		return receiver.Finish()
	})
	return cmp.Or(queue.failure(), err)
}

// discarding takes the place of a receiver whose morsel has failed, while the lane looks for an earlier error.
type discarding struct{}

func (discarding) Receive(*vector.Batch) error { return nil }

func (discarding) Finish() error { return nil }

var errTooLarge = errors.New("a morsel's rows are too many to hold")

// computed is a morsel that another goroutine computes.
type computed struct {
	morsel   int
	done     sync.WaitGroup
	lane     *Step
	batches  []*vector.Batch
	bytes    int64
	err      error
	panicked any
}

func (m Morsels) start(s *Step, morsel int) *computed {
	c := &computed{morsel: morsel, lane: s.newLane()}
	c.done.Go(func() {
		defer func() { c.panicked = recover() }()
		c.err = m.Run(c.lane, morsel, func(b *vector.Batch) error {
			c.batches, c.bytes = append(c.batches, b), c.bytes+int64(b.ValueBytes())
			if c.bytes > 3*laneBytes {
				c.batches = nil
				return errTooLarge
			}
			return nil
		})
	})
	return c
}

func (c *computed) wait(s *Step) {
	c.done.Wait()
	s.endLane(c.lane)
}

func (c *computed) replay(s *Step, emit Emitter) error {
	if c.panicked != nil {
		panic(c.panicked)
	}
	for _, b := range c.batches {
		if err := emit(b); err != nil {
			return err
		}
	}
	return cmp.Or(c.err, s.CheckInterrupt())
}

// InOrder passes on the morsels one after another, while other cores compute the next few.
// None of those ever waits for emit, so a reader that stands still holds only their rows.
func (m Morsels) InOrder(s *Step, emit Emitter) error {
	// A LIMIT may want no more than the first.
	if err := m.Run(s, 0, emit); err != nil {
		return err
	}
	var ahead []*computed
	var memory state.Hold
	defer func() {
		for _, c := range ahead {
			c.wait(s)
		}
		s.Work.Resize(&memory, 0)
	}()
	window := s.Lanes()
	for next := 1; next < m.Count || len(ahead) > 0; {
		for ; next < m.Count && len(ahead) < window; next++ {
			ahead = append(ahead, m.start(s, next))
		}
		first := ahead[0]
		ahead = slices.Delete(ahead, 0, 1)
		first.wait(s)
		if errors.Is(first.err, errTooLarge) {
			return m.runFrom(s, first.morsel, emit)
		}
		window = 1
		if s.Work.Resize(&memory, first.bytes*int64(len(ahead)+1)) {
			window = 2 * s.Lanes()
		}
		if err := first.replay(s, emit); err != nil {
			return err
		}
	}
	return nil
}

func (m Morsels) runFrom(s *Step, first int, emit Emitter) error {
	for morsel := first; morsel < m.Count; morsel++ {
		if err := m.Run(s, morsel, emit); err != nil {
			return err
		}
	}
	return nil
}
