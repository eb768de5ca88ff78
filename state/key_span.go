package state

import "github.com/deltaloom/deltaloom/internal/data/keys"

// KeySpan is the keys in [From, Until).
type KeySpan struct{ From, Until keys.Key }

// AllKeys leaves out no key.
var AllKeys = KeySpan{Until: End}

// HeadSpan returns the keys whose head is in [low, high].
func HeadSpan(low, high uint64) KeySpan {
	span := KeySpan{keys.Key{Head: low}, End}
	if high < End.Head {
		span.Until = keys.Key{Head: high + 1}
	}
	return span
}

// IsEmpty reports whether the span holds no key.
func (s KeySpan) IsEmpty() bool { return s.From.Compare(s.Until) >= 0 }

// Within returns the keys that both spans hold.
func (s KeySpan) Within(other KeySpan) KeySpan {
	if other.From.Compare(s.From) > 0 {
		s.From = other.From
	}
	if other.Until.Compare(s.Until) < 0 {
		s.Until = other.Until
	}
	return s
}
