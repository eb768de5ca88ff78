package state

import (
	"runtime"
	"unsafe"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/state/internal/packed"
)

// stored returns a slot's column in c. ok is false if its values are computed instead.
func (c chunk) stored(slot int) (column storedColumn, ok bool, err error) {
	switch {
	case slot == RowID && c.ids != nil:
		column, err = loadColumn(c.ids)
	case slot == RowID:
		return column, false, nil
	case c.tail != nil:
		rows, err := c.tailRows()
		if err != nil || slot >= len(rows.Cols) {
			return column, false, err
		}
		column.Column = packed.Plain(rows.Cols[slot])
	case slot < len(c.cols):
		column, err = loadColumn(c.cols[slot])
	default:
		return column, false, nil
	}
	return column, err == nil, err
}

// read returns the rows of c at increasing positions, or at [from, to) if positions is nil.
func (t *Table) read(c chunk, slots []int, from, to int, positions []int32) (*vector.Batch, error) {
	b := &vector.Batch{Cols: make([]*vector.Vector, len(slots)), Len: to - from}
	if n := len(positions); positions != nil {
		if b.Len = n; n > 0 && int(positions[n-1]-positions[0]) == n-1 {
			from, to, positions = int(positions[0]), int(positions[0])+n, nil
		}
	}
	for i, slot := range slots {
		column, ok, err := c.stored(slot)
		if ok {
			err = column.prepare(b.Len, t.store.disk)
		}
		if ok && err == nil {
			b.Cols[i], err = column.read(from, to, positions)
		}
		switch {
		case err != nil:
			return nil, err
		case ok:
		case slot != RowID:
			b.Cols[i] = t.fills[slot].Repeat(0, b.Len)
		default:
			ids := make([]int64, b.Len)
			for row := range ids {
				if ids[row] = c.first + int64(from+row); positions != nil {
					ids[row] = c.first + int64(positions[row])
				}
			}
			b.Cols[i] = bigints(ids)
		}
	}
	return b, nil
}

// Span is the rows with ids in [From, Until).
type Span struct{ From, Until int64 }

// Span returns the ids that were handed out since an earlier version, or ever if that is nil.
func (t *Table) Span(earlier *Table) Span {
	span := Span{Until: min(t.nextID, t.idLimit)}
	if earlier != nil {
		span.From = earlier.nextID
	}
	return span
}

// Scan passes on the given slots of every row, in id order. It may leave out rows outside bounds.
func (t *Table) Scan(slots []int, bounds []Bound, emit func(*vector.Batch) error) error {
	return t.ScanSpan(t.Span(nil), slots, bounds, emit)
}

// ScanSpan is Scan for the rows in span.
func (t *Table) ScanSpan(span Span, slots []int, bounds []Bound, emit func(*vector.Batch) error) error {
	for i := t.findChunk(span.From); i < t.chunkCount() && t.chunk(i).first < span.Until; i++ {
		c := *t.chunk(i)
		if !c.mayMatch(bounds) {
			continue
		}
		from, _, err := c.position(span.From)
		if err != nil {
			return err
		}
		end, _, err := c.position(span.Until)
		for ; err == nil && from < end; from += vector.BatchSize {
			err = t.emitLive(c, slots, from, min(from+vector.BatchSize, end), emit)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (t *Table) emitLive(c chunk, slots []int, from, to int, emit func(*vector.Batch) error) error {
	var positions []int32
	if c.dead != nil {
		if positions = c.livePositions(from, to); len(positions) == 0 {
			return nil
		}
	}
	b, err := t.read(c, slots, from, to, positions)
	if err != nil {
		return err
	}
	return emit(b)
}

// ScanDeleted passes on the rows of an earlier version that this one lacks.
func (t *Table) ScanDeleted(earlier *Table, slots []int, emit func(*vector.Batch) error) error {
	if t.deleted == earlier.deleted {
		return nil
	}
	out := t.newGatherer(slots, 0)
	for i := range earlier.chunkCount() {
		c := *earlier.chunk(i)
		positions, err := t.deletedFrom(c)
		// Many rows of one chunk need no gathering.
		for err == nil && len(positions) >= vector.BatchSize/4 {
			var b *vector.Batch
			n := min(len(positions), vector.BatchSize)
			if b, err = t.read(c, slots, 0, 0, positions[:n]); err == nil {
				err = emit(b)
			}
			positions = positions[n:]
		}
		for err == nil && len(positions) > 0 {
			n := min(len(positions), out.roomFor(c))
			if err = out.add(c, positions[:n]); err == nil && out.rows.IsFull() {
				err = emit(out.take())
			}
			positions = positions[n:]
		}
		if err != nil {
			return err
		}
	}
	if out.rows.Len == 0 {
		return nil
	}
	return emit(out.take())
}

// deletedFrom returns the positions that are live in an earlier version's chunk, but not in t.
func (t *Table) deletedFrom(old chunk) ([]int32, error) {
	if i := t.findChunk(old.first); i < t.chunkCount() && t.chunk(i).chunkRows == old.chunkRows {
		dead := t.chunk(i).dead
		if dead == old.dead {
			return nil, nil
		}
		newly := dead.positions
		if old.dead != nil {
			newly = roaring.AndNot(newly, old.dead.positions)
		}
		positions := newly.ToArray()
		return unsafe.Slice((*int32)(unsafe.Pointer(unsafe.SliceData(positions))), len(positions)), nil
	}
	// The rows have moved to another chunk, or are all gone.
	positions := old.livePositions(0, old.count)
	if i := t.findChunk(old.first); i == t.chunkCount() || t.chunk(i).first >= old.end {
		return positions, nil
	}
	ids, err := t.read(old, []int{RowID}, 0, 0, positions)
	if err != nil {
		return nil, err
	}
	gone, rows := positions[:0], locator{table: t}
	for i, id := range ids.Cols[0].Words {
		if _, live := rows.find(id); !live {
			gone = append(gone, positions[i])
		}
	}
	return gone, rows.err
}

// gatherer collects a few rows from each of many chunks into one batch.
type gatherer struct {
	table   *Table
	slots   []int
	rows    *vector.Batch
	targets []int32
}

// fewGathered is the number of rows up to which allocations cost a read more than its rows do.
const fewGathered = 32

// newGatherer takes the number of rows to expect, or 0 if that is unknown.
func (t *Table) newGatherer(slots []int, expected int) *gatherer {
	g := &gatherer{table: t, slots: slots}
	g.start(expected)
	return g
}

func (g *gatherer) take() *vector.Batch {
	taken := g.rows
	g.start(0)
	return taken
}

// start begins a batch. The columns of one that will have only a few rows are allocated together.
func (g *gatherer) start(expected int) {
	g.rows = vector.Blank(len(g.slots), 0)
	var few []vector.Vector
	var room wordRoom
	if expected > 0 && expected <= fewGathered {
		few, room = make([]vector.Vector, len(g.slots)), make(wordRoom, expected*len(g.slots))
	}
	for i, slot := range g.slots {
		typ := vector.Int8.Type()
		if slot != RowID {
			typ = g.table.types[slot]
		}
		if few == nil {
			g.rows.Cols[i] = &vector.Vector{Type: typ}
		} else {
			few[i] = vector.Vector{Type: typ, Words: room.take(expected)[:0]}
			g.rows.Cols[i] = &few[i]
		}
	}
}

// roomFor returns how many rows of c to add before asking again whether the batch is full.
func (g *gatherer) roomFor(c chunk) int {
	room, bytes := vector.BatchSize-g.rows.Len, int64(0)
	for _, slot := range g.slots {
		switch {
		case slot == RowID || !g.table.types[slot].Kind.IsBytes():
		case c.tail != nil:
			bytes = c.size()
		case slot < len(c.cols):
			column, _, _ := c.stored(slot) // reading the rows will meet any error again
			bytes += int64(column.bytes)
		}
	}
	if bytes == 0 {
		return room
	}
	// Values that repeat are stored once, but a chunk of wide ones has few rows all the same.
	return max(min(room, c.count, int(vector.BatchBytes*int64(c.count)/bytes)), 1)
}

func (g *gatherer) add(c chunk, positions []int32) error {
	g.targets = g.targets[:0]
	for i := range positions {
		g.targets = append(g.targets, int32(g.rows.Len+i))
	}
	g.rows.Len += len(positions)
	for i, slot := range g.slots {
		dst := g.rows.Cols[i]
		column, ok, err := c.stored(slot)
		if ok {
			err = column.prepare(len(positions), g.table.store.disk)
		}
		switch {
		case err != nil:
			return err
		case ok:
			if dst.Words = append(dst.Words, make([]int64, len(positions))...); dst.Nulls != nil {
				dst.Nulls = append(dst.Nulls, make([]bool, len(positions))...)
			}
			if err := column.scatter(dst, g.targets, positions); err != nil {
				return err
			}
		case slot == RowID:
			for _, position := range positions {
				dst.AppendWord(c.first + int64(position))
			}
		default:
			dst.Append(g.table.fills[slot].Repeat(0, len(positions)))
		}
	}
	return nil
}

func idOrder(ids []int64) []int32 { return keys.Keys{Heads: reinterpret[uint64](ids)}.Order() }

// warmedRows is how many scattered rows are brought into the processor's cache together.
const warmedRows = 32

// warm starts loading the rows with the ids at order, if they lie far apart, so that the cache misses overlap.
func (t *Table) warm(ids []int64, order []int32, slots []int) {
	if ids[order[len(order)-1]]-ids[order[0]] < int64(t.store.chunkRows) {
		return
	}
	var chunks [warmedRows]*chunk
	var columns [warmedRows]storedColumn
	for n, i := range order {
		if index := t.findChunk(ids[i]); index < len(t.sealed) && t.sealed[index].ids == nil && t.sealed[index].first <= ids[i] {
			chunks[n] = &t.sealed[index]
		}
	}
	var sum byte
	for _, slot := range slots {
		var stored [warmedRows]bool
		for n, c := range chunks {
			if c != nil {
				columns[n], stored[n], _ = c.stored(slot) // reading the row will meet any error again
			}
		}
		for n, c := range chunks {
			if stored[n] && columns[n].blocked == nil {
				sum += columns[n].Touch(int(ids[order[n]] - c.first))
			}
		}
	}
	runtime.KeepAlive(sum)
}

// fetch passes on the live rows among ids, in id order, each with its entry in owners.
func (t *Table) fetch(ids []int64, owners []int32, slots []int, emit func(*vector.Batch, []int32) error) error {
	out, rows := t.newGatherer(slots, len(ids)), locator{table: t}
	few := min(len(ids), fewGathered)
	lists := make([]int32, 3*few)
	found, positions := lists[:0:few], lists[few:few:2*few]
	out.targets = lists[2*few:]
	var from chunk
	room := 0
	drain := func() error {
		if len(positions) == 0 {
			return nil
		}
		err := out.add(from, positions)
		positions = positions[:0]
		return err
	}
	order := idOrder(ids)
	for n, i := range order {
		if n%warmedRows == 0 && n+warmedRows <= len(order) {
			t.warm(ids, order[n:n+warmedRows], slots)
		}
		position, live := rows.find(ids[i])
		if !live {
			continue
		}
		if rows.chunk != from || len(positions) == room {
			if err := drain(); err != nil {
				return err
			}
			if out.rows.IsFull() {
				if err := emit(out.take(), found); err != nil {
					return err
				}
				found = nil
			}
			from, room = rows.chunk, out.roomFor(rows.chunk)
		}
		found, positions = append(found, owners[i]), append(positions, int32(position))
	}
	if rows.err != nil || len(found) == 0 {
		return rows.err
	}
	if err := drain(); err != nil {
		return err
	}
	return emit(out.rows, found)
}
