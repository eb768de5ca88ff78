package vector

import "slices"

// UserType is one version of a type that a user has defined. It is immutable: a change makes another with the same ID.
//
// All that one version of the catalog describes points to the same version of the type, so == holds there.
// Storage keeps only the Kind, and a stored value means the same under every version. So a vector that
// comes from storage may have an older User or none, and takes its plan's type before it is turned into text.
type UserType struct {
	ID           uint64
	Schema, Name string
	// SQLName is the name as a statement would have it.
	SQLName string
	// OID and ArrayOID are its numbers in pg_type.
	OID, ArrayOID uint32
	// IsInline is set for MySQL's ENUM and SET, which are in no catalog. A value of one that IsSet has a bit for each label.
	IsInline, IsSet bool
	// Labels are those of an enum, in order of Position. Positions finds one by its text.
	Labels    []Label
	Positions map[string]int64 `json:"-"`
}

// Label is one value of an enum.
type Label struct {
	Text string
	// Position is the word that stands for it, and never changes.
	Position int64
	// Serial is how many labels the enum had before this one was added.
	Serial int
}

// UserID returns the ID of t.User, or 0 for a built-in type.
func (t Type) UserID() uint64 {
	if t.User == nil {
		return 0
	}
	return t.User.ID
}

// IsInline reports whether t, or its elements, are MySQL's ENUM or SET.
func (t Type) IsInline() bool { return t.User != nil && t.User.IsInline }

// Same is == for types that may come from different versions of the catalog.
func (t Type) Same(other Type) bool {
	sameUser := t.UserID() == other.UserID()
	t.User = other.User
	return sameUser && t == other
}

// WithUserTypes returns b with each column of a user's type under the version that types has.
func (b *Batch) WithUserTypes(types []Type) *Batch {
	out := b
	for i, t := range types {
		if t.User == nil || b.Cols[i].Type == t {
			continue
		}
		if out == b {
			out = b.WithCols(slices.Clone(b.Cols))
		}
		out.Cols[i] = b.Cols[i].As(t)
	}
	return out
}
