package keys

import "github.com/deltaloom/deltaloom/internal/data/vector"

// SameWords numbers the rows of one batch, alike if their words are: those are the same values, whatever the
// type. It returns the row at which each number first appears, or nil if most rows differ. The bytes of
// values are not read, so it finds repeated texts only where they share them, as those of a dictionary do.
func SameWords(cols []*vector.Vector, numbers []int32) (firsts []int32) {
	const fewest, tableBits = 64, 13
	if len(numbers) < fewest || len(numbers) > vector.BatchSize {
		return nil
	}
	clear(numbers)
	for _, col := range cols {
		for i, word := range col.Words[:len(numbers)] {
			numbers[i] = int32((uint64(word) + uint64(word>>32) + uint64(uint32(numbers[i]))) * spread >> 32)
		}
	}
	// The table holds each number plus one.
	var table [1 << tableBits]uint16
	firsts = make([]int32, 0, len(numbers)/2)
	for i, hash := range numbers {
		at := uint32(hash) >> (32 - tableBits)
		for table[at] != 0 && !haveSameWords(cols, i, int(firsts[table[at]-1])) {
			at = (at + 1) % uint32(len(table))
		}
		if table[at] == 0 {
			if len(firsts) == cap(firsts) {
				return nil
			}
			firsts = append(firsts, int32(i))
			table[at] = uint16(len(firsts))
		}
		numbers[i] = int32(table[at] - 1)
	}
	return firsts
}

func haveSameWords(cols []*vector.Vector, i, j int) bool {
	for _, col := range cols {
		if col.Words[i] != col.Words[j] || col.Nulls != nil && col.Nulls[i] != col.Nulls[j] {
			return false
		}
	}
	return true
}

// SharesBytes reports whether most values of a column whose kind IsBytes have the bytes of another.
func SharesBytes(col *vector.Vector) bool { return 2*len(col.Data) < col.ValueBytes() }
