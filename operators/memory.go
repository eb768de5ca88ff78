package operators

// holder is a kind of memory that a run holds for its work.
type holder int

const (
	heldBatch holder = iota
	heldGroups
	heldJoinRows
	heldSpool
	heldRetractions
	holders
)

// hold notes that something of a kind has reached a size.
func (s *Stats) hold(kind holder, bytes int64) { s.held[kind] = max(s.held[kind], bytes) }

// PeakMemory adds up the most that was held of each kind.
func (s *Stats) PeakMemory() (bytes int64) {
	for _, most := range s.held {
		bytes += most
	}
	return bytes
}
