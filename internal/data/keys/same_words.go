package keys

import "github.com/deltaloom/deltaloom/internal/data/vector"

// SameWords numbers the values of one batch, alike if their words are: those are the same values, whatever the
// type. It returns the row at which each number first appears, or nil if most rows differ. The bytes of
// values are not read, so it finds repeated texts only where they share them, as those of a dictionary do.
func SameWords(col *vector.Vector) (firsts, numbers []int32) {
	const fewest, tableBits = 64, 13
	if col.Len() < fewest || col.Len() > vector.BatchSize {
		return nil, nil
	}
	// The table holds each number plus one.
	var table [1 << tableBits]uint16
	firsts, numbers = make([]int32, 0, col.Len()/2), make([]int32, col.Len())
	for i, word := range col.Words {
		at := (uint64(word) + uint64(word>>32)) * spread >> (64 - tableBits)
		for ; table[at] != 0; at = (at + 1) % uint64(len(table)) {
			if first := int(firsts[table[at]-1]); col.Words[first] == word && col.IsNull(first) == col.IsNull(i) {
				break
			}
		}
		if table[at] == 0 {
			if len(firsts) == cap(firsts) {
				return nil, nil
			}
			firsts = append(firsts, int32(i))
			table[at] = uint16(len(firsts))
		}
		numbers[i] = int32(table[at] - 1)
	}
	return firsts, numbers
}

// SharesBytes reports whether most values of a column whose kind IsBytes have the bytes of another.
func SharesBytes(col *vector.Vector) bool { return 2*len(col.Data) < col.ValueBytes() }
