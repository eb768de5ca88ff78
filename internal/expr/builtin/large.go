package builtin

import (
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"unsafe"
	"weak"

	"github.com/deltaloom/deltaloom/internal/data/keys"
	"github.com/deltaloom/deltaloom/internal/data/vector"
)

// A join or a constant can put one large value in many rows, which then share its bytes. Reading it from
// its start in each row would take quadratic time. So neighbours with the same arguments are computed once,
// and a function that picks a part of the value, such as a[i], indexes it when it meets it again. Values are
// told apart by their addresses: bytes never change, and an index keeps its value's address from being reused.

// largeValue is the length in bytes from which a value is worth this care.
const largeValue = 512

// Run calls a kernel. Before one that is given a large value, it checks that the statement has not ended.
func (k Kernel) Run(c *Call, volatile bool) (*vector.Vector, error) {
	c.hasLarge = hasLarge(c.Args)
	if c.hasLarge {
		if err := c.Effort.Check(); err != nil {
			return nil, err
		}
	}
	if volatile || c.Len == 1 {
		return k(c)
	}
	firsts, runs := repeatsOf(c)
	if firsts == nil || len(firsts) == c.Len {
		return k(c)
	}
	for i, arg := range c.Args {
		if arg.Len() == c.Len {
			c.Args[i] = arg.Take(firsts)
		}
	}
	c.Len, c.hasRepeats = len(firsts), true
	out, err := k(c)
	if err != nil || c.Len == 1 {
		return out, err
	}
	return out.Take(runs), nil
}

// repeatsOf returns the first of the rows that have the same arguments, and for each row which of those it
// repeats, where looking for them is likely to pay. Thus a dictionary's entry is computed once in a batch.
func repeatsOf(c *Call) (firsts, numbers []int32) {
	if c.hasLarge {
		return runsOf(c)
	}
	var varying *vector.Vector
	for _, arg := range c.Args {
		if arg.Len() == 1 {
			continue
		} else if varying != nil || !keys.SharesBytes(arg) {
			return nil, nil
		}
		varying = arg
	}
	if varying == nil {
		return nil, nil
	}
	return keys.SameWords(varying)
}

// hasLarge reports whether any value is large. A NULL has no length.
func hasLarge(args []*vector.Vector) bool {
	for _, arg := range args {
		if len(arg.Data) < largeValue {
			continue
		}
		if arg.Type.Kind == vector.Numeric && slices.ContainsFunc(arg.Words, isLargeNumeric) {
			return true
		}
		if !arg.Type.Kind.IsBytes() {
			continue
		}
		var bits int64
		for _, word := range arg.Words {
			bits |= word
		}
		if uint32(bits) >= largeValue {
			return true
		}
	}
	return false
}

func isLargeNumeric(word int64) bool { return vector.NumericBytes(word) >= largeValue }

// runsOf returns the first row of each run of rows with the same arguments, and the run of each row.
func runsOf(c *Call) (firsts, runs []int32) {
	runs = make([]int32, c.Len)
	for i := range c.Len {
		isSame := i > 0
		for _, arg := range c.Args {
			isSame = isSame && (arg.Len() == 1 || arg.Words[i] == arg.Words[i-1] && arg.IsNull(i) == arg.IsNull(i-1))
		}
		if !isSame {
			firsts = append(firsts, int32(i))
		}
		runs[i] = int32(len(firsts) - 1)
	}
	return firsts, runs
}

// Check returns the error of a statement that has ended, if one row of the call can take long.
func (c *Call) Check() error {
	if !c.hasLarge {
		return nil
	}
	return c.Effort.Check()
}

// indexKey names an index of a value. It does not keep the value alive.
type indexKey struct {
	address uintptr
	length  int
	// of tells apart the indexes that one value can have.
	of indexKind
}

type indexKind struct {
	name, separator string
	elem            vector.Kind
}

type valueIndex struct {
	value string
	index any
}

// indexes carries indexes from one batch to the next. It holds them weakly, so each lasts until the next
// collection that finds it unused. The allocations between two of those pay for building it again.
var indexes sync.Map // from indexKey to weak.Pointer[valueIndex]

// sightings remembers the latest values without an index, since a batch of wide rows can have just one.
// A value that is taken for another only gets an index that it did not need.
var sightings [256]atomic.Uint64

func wasSighted(key indexKey) bool {
	const multiplier = 0x9E3779B97F4A7C15 // Fibonacci hashing
	mark := (uint64(key.address) ^ uint64(key.length)<<32) * multiplier
	return sightings[mark>>56].Swap(mark) == mark
}

// indexOf returns the index of an argument or a part of one, or nil if that is small or has not been met before.
func indexOf[T any](r *row, value string, kind indexKind, build func() *T) *T {
	if len(value) < largeValue {
		return nil
	}
	key := indexKey{addressOf(value), len(value), kind}
	if r.lastIndex != nil && r.lastKey == key {
		return r.lastIndex.index.(*T)
	}
	if r.met == nil {
		r.met = map[indexKey]*valueIndex{}
	}
	found, isMet := r.met[key]
	if found == nil {
		if known, ok := indexes.Load(key); ok {
			found = known.(weak.Pointer[valueIndex]).Value()
		}
	}
	if found == nil && (isMet || r.hasRepeats || wasSighted(key)) {
		found = &valueIndex{value, build()}
		share(key, found)
	}
	r.met[key] = found
	if found == nil {
		return nil
	}
	r.lastKey, r.lastIndex = key, found
	return found.index.(*T)
}

func addressOf(value string) uintptr { return uintptr(unsafe.Pointer(unsafe.StringData(value))) }

func share(key indexKey, index *valueIndex) {
	key.of.separator = strings.Clone(key.of.separator) // It must not keep its batch alive.
	pointer := weak.Make(index)
	indexes.Store(key, pointer)
	runtime.AddCleanup(index, func(key indexKey) { indexes.CompareAndDelete(key, pointer) }, key)
}
