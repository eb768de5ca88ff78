package blob

import (
	"sync"
	"sync/atomic"
)

// cache evicts by the clock algorithm, so that a hit takes no lock.
type cache struct {
	mu             sync.Mutex
	capacity, size int64
	// lent is the memory that running statements take, by which the cache shrinks to a quarter at the least.
	lent  int64
	slots []*slot
	hand  int
}

// inTransit is about what the chunks take that are being read, encoded or written. No share counts them, so the cache leaves room.
const inTransit = 16 << 20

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
	c.makeRoom(s.size)
	s.content.Store(&content)
	c.slots, c.size = append(c.slots, s), c.size+s.size
	s.position = len(c.slots)
}

func (c *cache) room() int64 { return max(c.capacity-c.lent-inTransit, c.capacity/4) - c.size }

// hasRoom leaves a margin, since evicting one large entry makes room for many small ones.
func (c *cache) hasRoom(bytes int) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return int64(bytes)+c.size/64 < c.room()
}

func (c *cache) makeRoom(bytes int64) {
	for bytes > c.room() && len(c.slots) > 0 {
		c.hand = (c.hand + 1) % len(c.slots)
		if victim := c.slots[c.hand]; !victim.used.Swap(false) {
			c.evict(victim)
		}
	}
}

func (c *cache) evict(s *slot) {
	last := len(c.slots) - 1
	moved := c.slots[last]
	c.slots[s.position-1], moved.position = moved, s.position
	c.slots[last] = nil
	c.slots, c.size, s.position = c.slots[:last], c.size-s.size, 0
	if head, ok := (*s.content.Swap(nil)).(Head); ok {
		for i, dependents := 0, head.Dependents(); i < len(dependents); i++ {
			if dependent := &dependents[i].slot; dependent.position != 0 {
				c.evict(dependent)
			}
		}
	}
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

// Lend takes memory from the cache, or gives it back if bytes is negative.
func (d *Disk) Lend(bytes int64) {
	d.cache.mu.Lock()
	defer d.cache.mu.Unlock()
	d.cache.lent += bytes
	d.cache.makeRoom(0)
}

// Cached is the place in the cache of content that is not stored as a blob.
type Cached struct {
	slot   slot
	misses atomic.Uint32
}

// Content returns nil unless the content is in the cache.
func (c *Cached) Content() Content {
	content := c.slot.content.Load()
	if content == nil {
		return nil
	}
	if !c.slot.used.Load() {
		c.slot.used.Store(true)
	}
	return *content
}

// Cache keeps content for as long as there is room.
func (d *Disk) Cache(c *Cached, content Content) { d.cache.add(&c.slot, content) }

// Evict drops what Cache has kept.
func (d *Disk) Evict(c *Cached) { d.cache.remove(&c.slot) }
