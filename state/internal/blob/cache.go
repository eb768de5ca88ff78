package blob

import (
	"sync"
	"sync/atomic"
)

// cache evicts by the clock algorithm, so that a hit takes no lock.
type cache struct {
	mu             sync.Mutex
	capacity, size int64
	slots          []*slot
	hand           int
}

type slot struct {
	content atomic.Pointer[Content]
	used    atomic.Bool
	// position is the index in cache.slots plus one, or 0 if the slot is not cached.
	position int
	size     int64
}

func (c *cache) add(s *slot, content Content) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s.position != 0 {
		return
	}
	s.size = int64(content.MemorySize())
	for c.size+s.size > c.capacity && len(c.slots) > 0 {
		c.hand = (c.hand + 1) % len(c.slots)
		if victim := c.slots[c.hand]; !victim.used.Swap(false) {
			c.evict(victim)
		}
	}
	s.content.Store(&content)
	c.slots, c.size = append(c.slots, s), c.size+s.size
	s.position = len(c.slots)
}

func (c *cache) evict(s *slot) {
	last := len(c.slots) - 1
	moved := c.slots[last]
	c.slots[s.position-1], moved.position = moved, s.position
	c.slots[last] = nil
	c.slots, c.size, s.position = c.slots[:last], c.size-s.size, 0
	s.content.Store(nil)
}

func (c *cache) remove(s *slot) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s.position != 0 {
		c.evict(s)
	}
}

func (c *cache) clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.slots) > 0 {
		c.evict(c.slots[0])
	}
}
