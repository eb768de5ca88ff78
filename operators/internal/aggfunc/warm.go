package aggfunc

import (
	"runtime"
	"unsafe"
)

// warmedGroups is how many groups are loaded together on the way through all of them.
const warmedGroups = 512

// warm loads the state of some groups, which have stride items each, into the processor's cache.
// A loop that does nothing else has many loads under way at once, where the one that uses them would wait for each.
func warm[T int64 | sumCell](items []T, groups []int32, stride int) {
	const cachedItems = 1 << 15
	if len(items) <= cachedItems {
		return
	}
	var sum int64
	for _, group := range groups {
		sum += *(*int64)(unsafe.Pointer(&items[int(group)*stride]))
	}
	runtime.KeepAlive(sum)
}
