package keys

import (
	"math"
	"math/bits"
	"slices"

	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// IsSorted reports whether no key is below the one before it.
func (k Keys) IsSorted() bool {
	for i := 1; i < len(k.Heads); i++ {
		if k.Heads[i] > k.Heads[i-1] {
			continue
		}
		if k.Heads[i] < k.Heads[i-1] || k.Tails != nil && k.Tails.Text(i) < k.Tails.Text(i-1) {
			return false
		}
	}
	return true
}

// Order returns the rows in key order. Equal keys keep their order.
func (k Keys) Order() []int32 {
	order := vector.Sequence(k.Len())
	if !k.IsSorted() {
		k.Sort(order)
	}
	return order
}

// Sort puts increasing row numbers in key order. Equal keys keep their order.
func (k Keys) Sort(rows []int32) {
	scratch := make([]uint64, 2*len(rows))
	k.sort(rows, scratch[:len(rows)], scratch[len(rows):], 0)
}

// Partition splits the rows into at most n lists of similar size, none of them
// empty. Every key in a list is below all those in the next.
func (k Keys) Partition(n int) [][]int32 {
	if n == 1 {
		return [][]int32{vector.Sequence(k.Len())}
	}
	sample := make([]int32, 64*n)
	for i := range sample {
		sample[i] = int32(i * k.Len() / len(sample))
	}
	k.Sort(sample)
	var lists [][]int32
	rest := vector.Sequence(k.Len())
	for part := 1; part < n; part++ {
		pivot := int(sample[64*part])
		below, low, high := make([]int32, len(rest)), 0, 0
		for _, row := range rest {
			head := k.Heads[row]
			_, borrow := bits.Sub64(head, k.Heads[pivot], 0)
			less := int(borrow)
			if k.Tails != nil && head == k.Heads[pivot] {
				less, _ = OrderTails(k, int(row), k, pivot)
			}
			below[low], rest[high] = row, row
			low, high = low+less, high+1-less
		}
		if rest = rest[:high]; low > 0 {
			lists = append(lists, below[:low])
		}
	}
	return append(lists, rest)
}

// Sorted returns the keys in order, and the row that each came from.
func (k Keys) Sorted() (Keys, []int32) {
	if k.IsSorted() {
		return k, vector.Sequence(k.Len())
	}
	order := k.Order()
	return k.Take(order), order
}

const (
	rowBits       = 31
	digitBits     = 11
	insertionSize = 8
	radixSize     = 256
)

// sort orders rows whose keys agree before their depth'th word. It packs the
// leading bits that differ with the row number, sorts those words, and then
// settles each group of ties.
func (k Keys) sort(rows []int32, words, spare []uint64, depth int) {
	if len(rows) <= insertionSize {
		for i := 1; i < len(rows); i++ {
			for j := i; j > 0 && k.At(int(rows[j])).Compare(k.At(int(rows[j-1]))) < 0; j-- {
				rows[j], rows[j-1] = rows[j-1], rows[j]
			}
		}
		return
	}
	var low, high uint64
	for ; ; depth++ {
		if !k.load(rows, words, depth) {
			return
		}
		if low, high = slices.Min(words), slices.Max(words); low != high {
			break
		}
	}
	width := bits.Len64(high - low)
	dropped := max(0, width-(64-rowBits))
	for i, row := range rows {
		words[i] = (words[i]-low)>>dropped<<rowBits | uint64(row)
	}
	sortPacked(words, spare, width-dropped)
	for i, word := range words {
		rows[i] = int32(word & math.MaxInt32)
	}
	if dropped == 0 {
		if depth++; k.Tails == nil {
			return
		}
	}
	for from, to := 0, 1; from < len(rows); from, to = to, to+1 {
		for to < len(rows) && words[to]>>rowBits == words[from]>>rowBits {
			to++
		}
		if to-from > 1 {
			k.sort(rows[from:to], words[from:to], spare[from:to], depth)
		}
	}
}

// load fetches each key's depth'th word, and reports whether any key is that long.
func (k Keys) load(rows []int32, words []uint64, depth int) bool {
	if depth == 0 {
		for i, row := range rows {
			words[i] = k.Heads[row]
		}
		return true
	}
	longest, offset := 0, 8*(depth-1)
	for i, row := range rows {
		word, length := k.tailWord(int(row), offset)
		words[i], longest = word, max(longest, length)
	}
	return longest > offset
}

// sortPacked sorts words on the width bits above their row numbers.
func sortPacked(words, spare []uint64, width int) {
	if len(words) < radixSize {
		slices.Sort(words)
		return
	}
	passes := (width + digitBits - 1) / digitBits
	step := (width + passes - 1) / passes
	mask := uint64(1)<<step - 1
	from, to := words, spare
	for pass := range passes {
		shift := uint(rowBits+pass*step) & 63
		var starts [1 << digitBits]int32
		for _, word := range from {
			starts[word>>shift&mask%(1<<digitBits)]++
		}
		var total int32
		for digit, count := range starts[:mask+1] {
			starts[digit], total = total, total+count
		}
		for _, word := range from {
			digit := word >> shift & mask % (1 << digitBits)
			to[starts[digit]] = word
			starts[digit]++
		}
		from, to = to, from
	}
	if passes%2 == 1 {
		copy(words, from)
	}
}

// SplitOffHighest separates the rows that have the highest possible head from the rest, leaving out
// an empty list. Over one column of words those are the only rows with tails, NULLs among them.
func (k Keys) SplitOffHighest(rows []int32) [][]int32 {
	if k.Tails == nil {
		return [][]int32{rows}
	}
	var highest []int32
	rest := slices.DeleteFunc(rows, func(row int32) bool {
		if k.Heads[row] == math.MaxUint64 {
			highest = append(highest, row)
		}
		return k.Heads[row] == math.MaxUint64
	})
	return slices.DeleteFunc([][]int32{rest, highest}, func(list []int32) bool { return len(list) == 0 })
}

// Only returns keys that are the same as k at rows, and have no tails if those rows have none.
func (k Keys) Only(rows []int32) Keys {
	if k.Tails != nil && !slices.ContainsFunc(rows, func(row int32) bool { return k.Tails.Words[row] != 0 }) {
		k.Tails = nil
	}
	return k
}
