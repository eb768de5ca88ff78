package builtin

import "github.com/deltaloom/deltaloom/internal/data/vector"

// TryCast returns the kernel of an explicit cast that gives NULL where it would fail, or nil if there is no such cast.
func TryCast(from, to vector.Type) Kernel {
	cast := Cast(from, to, true)
	if cast == nil {
		return nil
	}
	return func(c *Call) (*vector.Vector, error) {
		if out, err := cast(c); err == nil {
			return out, nil
		}
		// Each row is tried alone, so that its result does not depend on its neighbours.
		out, single := vector.WithCapacity(c.Type, c.Len), *c
		single.Len, single.Args = 1, make([]*vector.Vector, 1)
		for i := range c.Len {
			if err := c.Check(); err != nil {
				return nil, err
			}
			single.Args[0] = c.Args[0].Slice(i, i+1)
			if value, err := cast(&single); err == nil {
				out.AppendValue(value, 0)
			} else {
				out.AppendNull()
			}
		}
		return out, c.Check() // The last cast may have failed for that reason.
	}
}
