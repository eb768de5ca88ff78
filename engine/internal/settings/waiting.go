package settings

import (
	"context"
	"math"
	"time"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/internal/support/units"
)

// waitLimit is the key under which a context holds the longest wait for a lock.
type waitLimit struct{}

// ErrLockTimeout is the error for a wait that has reached its limit.
var ErrLockTimeout = sqlerr.New(sqlerr.LockNotAvailable, "could not obtain a lock within lock_timeout, or with NOWAIT")

func parseTimeout(name, value string) (time.Duration, error) {
	const millisecond = int64(time.Millisecond)
	timeout, err := parseUnits(name, value, units.Time, millisecond, 0, math.MaxInt32*millisecond)
	return time.Duration(timeout), err
}

// WithNoWait returns the context of a statement with NOWAIT. It still waits out a short write, which may be to other rows.
func WithNoWait(ctx context.Context) context.Context {
	return context.WithValue(ctx, waitLimit{}, 100*time.Millisecond)
}

// WaitExpiry returns a channel that is ready when a wait for a lock, which begins now, has to end. It is nil if there is no limit.
func WaitExpiry(ctx context.Context) <-chan time.Time {
	if limit, ok := ctx.Value(waitLimit{}).(time.Duration); ok {
		return time.After(limit)
	}
	return nil
}
