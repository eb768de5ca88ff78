package scratch

import (
	"cmp"
	"slices"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// File holds the values of one statement, and reuses the room of those that are freed. It is safe for concurrent use.
type File struct {
	space *Space
	// name is empty if the file has been removed already.
	name string

	mu sync.RWMutex
	// handle is nil once the file is closed.
	handle handle
	size   int64
	// gaps is in order, and no two touch.
	gaps []span
}

type span struct{ start, end int64 }

// Extent is where a value is in its file.
type Extent struct {
	span
	checksum uint64
}

// Write stores a value.
func (f *File) Write(value []byte) (Extent, error) {
	checksum := xxh3.Hash(value)
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.handle == nil {
		return Extent{}, errClosed
	}
	room, err := f.allocate(int64(len(value)))
	if err != nil {
		return Extent{}, err
	}
	if _, err := f.handle.WriteAt(value, room.start); err != nil {
		return Extent{}, f.space.describe(err)
	}
	return Extent{room, checksum}, nil
}

// allocate takes the first gap that is long enough, or else grows the file.
func (f *File) allocate(length int64) (span, error) {
	at := slices.IndexFunc(f.gaps, func(gap span) bool { return gap.end-gap.start >= length || gap.end == f.size })
	room := span{f.size, f.size + length}
	if at >= 0 {
		room = span{f.gaps[at].start, f.gaps[at].start + length}
	}
	if err := f.space.claim(length, max(room.end-f.size, 0)); err != nil {
		return span{}, err
	}
	f.size = max(f.size, room.end)
	switch {
	case at < 0:
	case room.end < f.gaps[at].end:
		f.gaps[at].start = room.end
	default:
		f.gaps = slices.Delete(f.gaps, at, at+1)
	}
	return room, nil
}

// Read returns a value that has not been freed.
func (f *File) Read(e Extent) ([]byte, error) {
	f.mu.RLock()
	defer f.mu.RUnlock()
	if f.handle == nil {
		return nil, errClosed
	}
	value := make([]byte, e.end-e.start)
	if n, err := f.handle.ReadAt(value, e.start); n < len(value) {
		return nil, f.space.describe(err)
	}
	if xxh3.Hash(value) != e.checksum {
		return nil, sqlerr.New(sqlerr.DataCorrupted, "a scratch file in %q is damaged", f.space.dir)
	}
	return value, nil
}

// Free lets later values take the room of one, which may be freed only once.
func (f *File) Free(e Extent) {
	f.mu.Lock()
	defer f.mu.Unlock()
	gap := e.span
	from, _ := slices.BinarySearchFunc(f.gaps, gap.start, func(other span, start int64) int { return cmp.Compare(other.end, start) })
	to := from
	for ; to < len(f.gaps) && f.gaps[to].start <= gap.end; to++ {
		gap = span{min(gap.start, f.gaps[to].start), max(gap.end, f.gaps[to].end)}
	}
	f.gaps = slices.Replace(f.gaps, from, to, gap)
}

// Close gives the file's space back. Closing again does nothing.
func (f *File) Close() {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.handle == nil {
		return
	}
	_ = f.handle.Close() // nothing in it is wanted
	f.handle = nil
	s := f.space
	if f.name != "" {
		_ = s.fs.Remove(f.name) // opening the directory tries again
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.size -= f.size
	delete(s.open, f)
}
