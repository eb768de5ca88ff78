package packed

import "github.com/deltaloom/deltaloom/internal/data/vector"

// Whole returns all the values, in a vector that the caller must not change.
func (c Column) Whole() *vector.Vector {
	if c.plain != nil {
		return c.plain
	}
	return c.Slice(0, c.Len())
}
