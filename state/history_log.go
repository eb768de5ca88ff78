package state

import (
	"math"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// stampsKept is how finely the age of logged changes is known, as a part of Retention.Time.
const stampsKept = 16

// changeLog holds the steps up to a version as rows: the object's slots, a weight and a version.
type changeLog struct {
	rows    *Table
	through uint64
	stamps  []stamp
}

// stamp says that a version existed by a time.
type stamp struct {
	version uint64
	time    int64
}

func (h *History) appendToLog(steps []Step) error {
	for i, step := range slices.Backward(steps) {
		// These are from before the object had a retention, which gives it a table.
		if step.Before.Trees != nil || step.After.Table == nil {
			h.floor, h.log, steps = step.Version, nil, steps[i+1:]
			break
		}
	}
	if len(steps) == 0 {
		return nil
	}
	last := steps[len(steps)-1]
	table, log := last.After.Table, changeLog{}
	if h.log != nil {
		log = *h.log
	} else {
		log.rows = table.store.NewTable(append(slices.Clip(table.types), vector.Int8.Type(), vector.Int8.Type()))
	}
	w := log.rows.NewWriter()
	for _, step := range steps {
		err := step.Scan(table.Slots(), func(b *vector.Batch) error {
			weights, versions := slices.Repeat([]int64{b.Weight(0)}, b.Len), slices.Repeat([]int64{int64(step.Version)}, b.Len)
			return w.Append(vector.NewBatch(append(slices.Clip(b.Cols), bigints(weights), bigints(versions))...))
		})
		if err != nil {
			return err
		}
	}
	var err error
	log.rows, err = w.Finish()
	log.through, h.log = last.Version, &log
	return err
}

// trimLog drops what is too old or too much from a log that nobody else has seen.
func (h *History) trimLog(now int64) (err error) {
	log, floor := h.log, h.floor
	if n := len(log.stamps); now != 0 && (n == 0 || now-log.stamps[n-1].time >= h.retention.Time/stampsKept) {
		log.stamps = append(slices.Clip(log.stamps), stamp{log.through, now})
	}
	for now != 0 && len(log.stamps) > 0 && now-log.stamps[0].time > h.retention.Time {
		floor, log.stamps = max(floor, log.stamps[0].version), log.stamps[1:]
	}
	slot := len(log.rows.types) - 1
	excess := log.rows.Size() - h.retention.Bytes
	for i := 0; excess > 0 && i < len(log.rows.sealed); i++ {
		c := log.rows.sealed[i]
		version, err := log.rows.read(c, []int{slot}, c.count-1, c.count, nil)
		if err != nil {
			return err
		}
		floor = max(floor, uint64(version.Cols[0].Words[0]))
		for _, col := range c.cols {
			excess -= col.Size()
		}
	}
	if floor != h.floor {
		h.floor = floor
		log.rows, err = log.rows.Forget(log.rows.Span(nil), slot, int64(floor)+1)
	}
	return err
}

// ScanLog passes on the logged changes after a version, in order and not consolidated. Recent has those that follow.
func (h History) ScanLog(since uint64, slots []int, emit func(version uint64, rows *vector.Batch) error) error {
	if h.log == nil || since >= h.log.through {
		return nil
	}
	rows := h.log.rows
	weight, version := len(rows.types)-2, len(rows.types)-1
	bounds := []Bound{rows.wordBound(version, int64(since)+1, math.MaxInt64)}
	return rows.Scan(append(slices.Clip(slots), weight, version), bounds, func(b *vector.Batch) error {
		weighted := b.WithCols(b.Cols[:len(slots)]).WithWeights(b.Cols[len(slots)].Words)
		versions := b.Cols[len(slots)+1].Words[:b.Len]
		for from, _ := slices.BinarySearch(versions, int64(since)+1); from < b.Len; {
			to, _ := slices.BinarySearch(versions, versions[from]+1)
			if err := emit(uint64(versions[from]), weighted.Slice(from, to)); err != nil {
				return err
			}
			from = to
		}
		return nil
	})
}
