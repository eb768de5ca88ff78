package keys

import "runtime"

// Search returns the first position at or after from whose key is not below key,
// in sorted keys. It is fastest when that position is near from.
func (k Keys) Search(from int, key Key) int {
	at := searchHeads(k.Heads, from, key.Head)
	if len(key.Tail) == 0 || at == len(k.Heads) || k.Heads[at] != key.Head {
		return at
	}
	below := func(i int) bool { return k.Heads[i] == key.Head && CompareTails(k.Tail(i), key.Tail) < 0 }
	end := at
	for step := 1; end < len(k.Heads) && below(end); step *= 2 {
		at, end = end+1, min(end+step, len(k.Heads))
	}
	for at < end {
		if middle := int(uint(at+end) / 2); below(middle) {
			at = middle + 1
		} else {
			end = middle
		}
	}
	return at
}

// Warm starts loading the parts of sorted keys where a search for each of heads is
// likely to end. Its loads overlap, whereas each search would wait for its own.
func (k Keys) Warm(heads []uint64, rows []int32) {
	last := len(k.Heads) - 1
	low, high := k.Heads[0], k.Heads[last]
	if low == high {
		return
	}
	scale, sum := float64(last)/float64(high-low), uint64(0)
	for _, row := range rows {
		if heads[row] > high {
			break
		}
		sum += k.Heads[min(int(float64(heads[row]-low)*scale), last)]
	}
	runtime.KeepAlive(sum)
}

func searchHeads(heads []uint64, from int, head uint64) int {
	if from >= len(heads) || heads[from] >= head {
		return from
	}
	last := len(heads) - 1
	if from < last && heads[from+1] >= head {
		return from + 1
	} else if heads[last] < head {
		return len(heads)
	}
	// Keys are usually spread evenly enough that a guess lands within a cache line.
	share := float64(head-heads[from]) / float64(heads[last]-heads[from])
	guess := min(from+1+int(share*float64(last-from-1)), last)
	low, high := from, last // heads[low] < head <= heads[high]
	if heads[guess] < head {
		low = guess
		for step := 1; low+step < high; step *= 2 {
			if heads[low+step] >= head {
				high = low + step
				break
			}
			low += step
		}
	} else {
		high = guess
		for step := 1; high-step > low; step *= 2 {
			if heads[high-step] < head {
				low = high - step
				break
			}
			high -= step
		}
	}
	for high-low > 1 {
		if middle := int(uint(low+high) / 2); heads[middle] < head {
			low = middle
		} else {
			high = middle
		}
	}
	return high
}

// CountBelow returns how many of the sorted keys at rows are below key, or with orEqual, not above it.
func (k Keys) CountBelow(rows []int32, key Key, orEqual bool) int {
	below := func(i int) bool {
		if head := k.Heads[rows[i]]; head != key.Head {
			return head < key.Head
		}
		order := CompareTails(k.Tail(int(rows[i])), key.Tail)
		return order < 0 || orEqual && order == 0
	}
	low, high := 0, 0
	for step := 1; high < len(rows) && below(high); step *= 2 {
		low, high = high+1, min(high+step, len(rows))
	}
	for low < high {
		if middle := int(uint(low+high) / 2); below(middle) {
			low = middle + 1
		} else {
			high = middle
		}
	}
	return low
}

// Match looks in k, which is sorted and distinct, for the sorted keys that wanted has at
// positions. It appends those that it finds to found, and where it finds them to rows.
func (k Keys) Match(wanted Keys, positions, found, rows []int32) (_, _ []int32) {
	if len(positions) < 16 || 12*len(positions) < k.Len() {
		row := 0
		for _, i := range positions {
			key := wanted.At(int(i))
			if row = k.Search(row, key); row == k.Len() {
				break
			} else if k.Heads[row] == key.Head && string(k.Tail(row)) == string(key.Tail) {
				found, rows = append(found, i), append(rows, int32(row))
			}
		}
		return found, rows
	}
	// With so many keys, a walk over both lists that has no branch to mispredict is quicker.
	n := len(found)
	found, rows = append(found, positions...), append(rows, positions...)
	first := int(positions[0])
	asked, held, tied := Leading(wanted.Slice(first, int(positions[len(positions)-1])+1), k)
	for at, row := 0, 0; at < len(positions) && row < len(held); {
		i := positions[at]
		less, equal := Flag(asked[int(i)-first] < held[row]), Flag(asked[int(i)-first] == held[row])
		if tied && equal == 1 {
			less, equal = OrderTails(wanted, int(i), k, row)
		}
		found[n], rows[n] = i, int32(row)
		n, at, row = n+equal, at+(less|equal), row+1-(less|equal)
	}
	return found[:n], rows[:n]
}
