// Package effort lets one long call of a function notice that its statement has been cancelled.
package effort

import "context"

// Interval is how many steps pass between two looks at the context. A step is about a byte compared.
const Interval = 1 << 18

// Meter counts the steps of one goroutine. The zero value never stops it.
type Meter struct {
	// Context may be nil.
	Context context.Context
	steps   int
}

// Spend counts steps, and now and then returns the error of a context that has ended.
func (m *Meter) Spend(steps int) error {
	if m.steps += steps; m.steps < Interval {
		return nil
	}
	return m.Check()
}

// Check returns the error of a context that has ended.
func (m *Meter) Check() error {
	m.steps = 0
	if m.Context == nil {
		return nil
	}
	return m.Context.Err()
}
