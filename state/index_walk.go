package state

import (
	"cmp"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// CountKeys returns how many entries of the index on keySlots lie in a span, those of deleted rows
// included, and perhaps a few just outside it. Once they are more than most, it may stop counting.
func (t *Table) CountKeys(keySlots []int, span KeySpan, most int64) (count int64, err error) {
	if span.IsEmpty() {
		return 0, nil
	}
	x := t.indexOn(keySlots)
	span = x.entrySpan(span)
	for _, r := range x.tree.runs {
		first := r.findPage(0, span.From)
		last := r.findPage(first, span.Until)
		for at := first + 1; at < last; at++ {
			if count += int64(r.pages[at].count); count > most {
				return count, nil
			}
		}
		before, err := r.rowsBelow(first, span.From)
		within, laterErr := r.rowsBelow(last, span.Until)
		if err := cmp.Or(err, laterErr); err != nil {
			return 0, err
		}
		if first < last {
			within += r.pages[first].count
		}
		count += int64(within - before)
	}
	return count, nil
}

// rowsBelow counts the entries below a key in one page, which may be past the last.
func (r *run) rowsBelow(page int, key keys.Key) (int, error) {
	if page == len(r.pages) || r.pages[page].lowest().Compare(key) >= 0 {
		return 0, nil
	}
	content, err := r.pages[page].load()
	if err != nil {
		return 0, err
	}
	return content.search(0, key), nil
}

// IndexWalk reads the rows in a span of an index, a stretch of keys at a time. The rows of a stretch come in id order.
type IndexWalk struct {
	index  *index
	span   KeySpan
	cursor *Cursor
	rows   locator
	id     *vector.Vector
	// Steps counts the entries that it has passed, those of deleted rows included.
	Steps int64
}

// Walk starts at one end of a span of the index on keySlots, which must exist.
func (t *Table) Walk(keySlots []int, span KeySpan, backward bool) *IndexWalk {
	x := t.indexOn(keySlots)
	w := &IndexWalk{index: x, span: span, cursor: x.tree.NewCursor(), rows: locator{table: t}, id: vector.New(indexTypes[0], 1)}
	w.cursor.Start(x.entrySpan(span), backward)
	return w
}

// IsDone reports whether the span has no more entries.
func (w *IndexWalk) IsDone() bool { return !w.cursor.Valid() }

// Stretch says where the next rows of a walk end.
type Stretch struct {
	// Rows is how many to take. Those that have the same first Ties key columns as the last of them are taken too.
	Rows, Ties int
	// MostSteps ends the stretch early, once the walk has taken that many in all.
	MostSteps int64
}

// Next passes on some slots of the next stretch.
func (w *IndexWalk) Next(stretch Stretch, slots []int, emit func(*vector.Batch) error) (err error) {
	c, ids := w.cursor, make([]int64, 0, min(stretch.Rows, fewGathered))
	var last keys.Key
	for ; c.Valid() && w.Steps < stretch.MostSteps; c.Next() {
		if len(ids) >= stretch.Rows && (stretch.Ties == 0 || !c.Key().HasPrefix(last)) {
			break
		}
		w.Steps++
		c.CopyValue(w.id, 0, 0)
		position, isLive := w.rows.find(w.id.Words[0])
		if !isLive {
			continue
		}
		if isOutside, err := w.isOutside(position); err != nil {
			return err
		} else if isOutside {
			continue
		}
		ids = append(ids, w.id.Words[0])
		if len(ids) == stretch.Rows && stretch.Ties > 0 {
			if last, err = w.leadingKey(stretch.Ties, position); err != nil {
				return err
			}
		}
	}
	if err := cmp.Or(c.Err(), w.rows.err); err != nil || len(ids) == 0 {
		return err
	}
	return w.rows.table.fetch(ids, make([]int32, len(ids)), slots, func(b *vector.Batch, _ []int32) error { return emit(b) })
}

// leadingKey returns the key of the first columns of the cursor's entry, whose row has just been found at position.
func (w *IndexWalk) leadingKey(columns, position int) (keys.Key, error) {
	if columns == len(w.index.Slots) {
		return w.cursor.Key(), nil
	}
	return w.rows.keyAt(position, w.index.Slots[:columns])
}

// isOutside reports whether the row at position is in the walk only because its key is abbreviated.
func (w *IndexWalk) isOutside(position int) (bool, error) {
	if head := w.cursor.Key().Head; !w.index.abbreviated || head != w.span.From.Head && head != w.span.Until.Head {
		return false, nil
	}
	key, err := w.rows.keyAt(position, w.index.Slots)
	return key.Compare(w.span.From) < 0 || key.Compare(w.span.Until) >= 0, err
}

// keyAt returns the key over some slots of the row that has just been found at position.
func (l *locator) keyAt(position int, slots []int) (keys.Key, error) {
	row, err := l.table.read(l.chunk, slots, position, position+1, nil)
	if err != nil {
		return keys.Key{}, err
	}
	return keys.Of(1, row.Cols...).At(0), nil
}
