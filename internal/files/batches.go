package files

import (
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// batches collects the rows of one chunk, and what is wrong with the others.
type batches struct {
	columns []Column
	// absent marks the columns that are left nil.
	absent []bool
	// expected is about how many more rows will come.
	expected int

	current Rows
	full    []Rows
	faults  []fault
}

// row returns the vectors to append the next row's values to. keep or drop must follow.
func (b *batches) row() []*vector.Vector {
	if b.current.Batch == nil {
		size := min(max(b.expected, 1), vector.BatchSize)
		b.current = Rows{Batch: &vector.Batch{Cols: make([]*vector.Vector, len(b.columns))}, Lines: make([]int, 0, size)}
		for i, column := range b.columns {
			if !b.absent[i] && !column.unread {
				b.current.Cols[i] = vector.WithCapacity(column.Type, size)
			}
		}
	}
	return b.current.Cols
}

func (b *batches) keep(line int) {
	const sampleRows = 32
	b.current.Lines = append(b.current.Lines, line)
	b.current.Len++
	b.expected--
	switch b.current.Len {
	case sampleRows: // These show how much room the values of the rest will take.
		for _, col := range b.current.Cols {
			if col != nil && len(col.Data) > 0 && len(col.Data) < peekSize {
				col.Data = append(make([]byte, 0, len(col.Data)*(cap(col.Words)*9/8/sampleRows+1)), col.Data...)
			}
		}
	case vector.BatchSize:
		b.flush()
	}
}

// drop takes back the part of a row that was appended before its fault showed.
func (b *batches) drop(at fault) {
	b.faults = append(b.faults, at)
	if b.current.Batch == nil {
		return
	}
	for _, col := range b.current.Cols {
		if col == nil {
			continue
		}
		if col.Words = col.Words[:b.current.Len]; col.Nulls != nil {
			col.Nulls = col.Nulls[:b.current.Len]
		}
	}
}

func (b *batches) flush() {
	if b.current.Batch != nil && b.current.Len > 0 {
		b.full = append(b.full, b.current)
	}
	b.current = Rows{}
}

// deliver rejects the faulty rows, which fails unless they are to be set aside, and passes on the rest.
func (f *File) deliver(b *batches, done, total int64, emit func(Rows) error) error {
	for _, at := range b.faults {
		if err := f.reject(at); err != nil {
			return err
		}
	}
	b.flush()
	for _, rows := range b.full {
		rows.Done, rows.Total = done, total
		if err := emit(rows); err != nil {
			return err
		}
	}
	return nil
}
