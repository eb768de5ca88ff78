package aggfunc

import "runtime"

// warmedGroups is how many groups are loaded together on the way through all of them.
const warmedGroups = 512

// warm loads the state of some groups, which have stride words each, into the processor's cache.
// A loop that does nothing else has many loads under way at once, where the one that uses them would wait for each.
func warm(words []int64, groups []int32, stride int) {
	const cachedWords = 1 << 15
	if len(words) <= cachedWords {
		return
	}
	var sum int64
	for _, group := range groups {
		sum += words[int(group)*stride]
	}
	runtime.KeepAlive(sum)
}
