package engine

import (
	"log/slog"
	"time"

	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

const smallestMemoryLimit = 1 << 20

// Option configures Open. Packages parquet and dialect/mysql have options too.
type Option interface{ tuning.Option }

// WithMemoryLimit sets the budget for caches and work, in bytes. The default is 1 GiB.
func WithMemoryLimit(bytes int64) Option {
	return tuning.Func(func(config *tuning.Config) error {
		if bytes < smallestMemoryLimit {
			return sqlerr.New(sqlerr.InvalidParameterValue, "the memory limit must be at least 1 MB, and is %d bytes", bytes)
		}
		config.MemoryLimit = bytes
		return nil
	})
}

// WithScratchLimit sets how many bytes the scratch files of all running statements may take on disk.
// A sort, join or grouping that needs more fails. The default is 32 GiB.
func WithScratchLimit(bytes int64) Option {
	return tuning.Func(func(config *tuning.Config) error {
		if bytes <= 0 {
			return sqlerr.New(sqlerr.InvalidParameterValue, "the scratch limit must be positive, and is %d bytes", bytes)
		}
		config.ScratchLimit = bytes
		return nil
	})
}

// WithClock sets the source of now() and of refresh times. It may be called concurrently.
func WithClock(clock func() time.Time) Option {
	return tuning.Func(func(config *tuning.Config) error {
		if clock == nil {
			return errNil("the clock")
		}
		config.Clock = clock
		return nil
	})
}

// WithLogger sets where the database reports what no call returns, such as the
// failure of a background refresh. By default nothing is logged.
func WithLogger(logger *slog.Logger) Option {
	return tuning.Func(func(config *tuning.Config) error {
		if logger == nil {
			return errNil("the logger")
		}
		config.Logger = logger
		return nil
	})
}
