package aggregate

import "github.com/deltaloom/deltaloom/internal/data/vector"

// wordMemo speeds up grouping by several columns, or by one whose values share their bytes, as after a join
// or from a dictionary. Rows with the same words over the same buffers are in the same group, so it remembers
// the group of recent words, and spares their rows the encoding and hashing of a key.
type wordMemo struct {
	// places has, for each, a row's words and then a mark: the generation, which columns are NULL, and the group.
	places     []int64
	buffers    [][]byte
	generation int64
	// rows and misses count since the memo was last judged. It sits out idle batches after doing badly.
	rows, misses, idle int
	missed, placed     []int32
}

const (
	memoBits         = 14
	mostMemoColumns  = 8
	generationShift  = 32 + mostMemoColumns
	fewestMemoRows   = 1024
	rowsPerJudgement = 4 * vector.BatchSize
)

// number is false if the memo does not apply. It calls slow only for words that it does not hold.
func (m *wordMemo) number(keyCols []*vector.Vector, numbers []int32, slow func([]*vector.Vector, []int32)) bool {
	if len(numbers) < fewestMemoRows || len(keyCols) == 0 || len(keyCols) > mostMemoColumns || len(keyCols) == 1 && len(keyCols[0].Data) == 0 {
		return false
	}
	if m.idle > 0 {
		m.idle--
		return false
	}
	m.use(keyCols)
	m.find(keyCols, numbers)
	if len(m.missed) > 0 {
		groups := make([]int32, len(m.missed))
		slow((&vector.Batch{Cols: keyCols}).Take(m.missed).Cols, groups)
		m.settle(len(keyCols), groups, numbers)
	}
	m.rows, m.misses = m.rows+len(numbers), m.misses+len(m.missed)
	if m.rows >= rowsPerJudgement {
		if 4*m.misses > 3*m.rows {
			m.idle = 200
		}
		m.rows, m.misses = 0, 0
	}
	return true
}

// use starts a new generation, which forgets everything, unless the columns have the buffers of the last ones.
func (m *wordMemo) use(keyCols []*vector.Vector) {
	if m.places == nil || m.generation == 1<<(63-generationShift)-1 {
		m.places, m.buffers, m.generation = make([]int64, (len(keyCols)+1)<<memoBits), make([][]byte, len(keyCols)), 1
	}
	isSame := true
	for i, col := range keyCols {
		isSame, m.buffers[i] = isSame && vector.SameBuffer(col.Data, m.buffers[i]), col.Data
	}
	if !isSame {
		m.generation++
	}
}

// find writes each row's group to numbers, or where that is not known yet, the complement of a position in missed.
func (m *wordMemo) find(keyCols []*vector.Vector, numbers []int32) {
	clear(numbers)
	hasNulls := false
	for _, col := range keyCols {
		hasNulls = hasNulls || col.Nulls != nil
		for i, word := range col.Words[:len(numbers)] {
			numbers[i] = int32((uint64(word) + uint64(word>>32) + uint64(uint32(numbers[i]))) * 0x9E3779B97F4A7C15 >> 32)
		}
	}
	m.missed, m.placed = m.missed[:0], m.placed[:0]
	width := len(keyCols)
	for i, hash := range numbers {
		at := int(uint32(hash)>>(32-memoBits)) * (width + 1)
		place, mark := m.places[at:at+width+1], m.generation<<generationShift
		for c := 0; hasNulls && c < width; c++ {
			if keyCols[c].IsNull(i) {
				mark |= 1 << (32 + c)
			}
		}
		difference := (place[width] ^ mark) >> 32
		for c, col := range keyCols {
			difference |= place[c] ^ col.Words[i]
		}
		if difference != 0 {
			for c, col := range keyCols {
				place[c] = col.Words[i]
			}
			place[width] = mark | int64(^uint32(len(m.missed)))
			m.missed, m.placed = append(m.missed, int32(i)), append(m.placed, int32(at))
		}
		numbers[i] = int32(place[width])
	}
}

// settle puts the groups of the missed rows in place of their positions.
func (m *wordMemo) settle(width int, groups, numbers []int32) {
	for _, at := range m.placed {
		if mark := &m.places[int(at)+width]; int32(*mark) < 0 {
			*mark = *mark>>32<<32 | int64(groups[^int32(*mark)])
		}
	}
	for i, number := range numbers {
		unknown := number >> 31 // a mask, since a branch would be mispredicted
		numbers[i] = number&^unknown | groups[^number&unknown]&unknown
	}
}
