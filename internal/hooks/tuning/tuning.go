// Package tuning is what lies behind engine.Option. It also lets this module's tests set what
// applications cannot: the file system, and sizes small enough that a few rows cross every boundary.
package tuning

import (
	"log/slog"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/files"
	"github.com/deltaloom/deltaloom/internal/hooks/inspect"
	"github.com/deltaloom/deltaloom/internal/support/progress"
	"github.com/deltaloom/deltaloom/sqlparse"
)

// DefaultMemoryLimit is the memory limit unless an option sets another.
const DefaultMemoryLimit = 1 << 30

// Knobs are the settings for tests. A zero field keeps the default.
type Knobs struct {
	FS                  vfs.FS
	ChunkRows, PageRows int
	// WorkMem is the default of the setting work_mem, in bytes.
	WorkMem int64
	// NoBackground stops background refreshes and checkpoints, so that a run is repeatable.
	NoBackground bool
	// WatchRowsRead is given the counter of each statement and refresh as it begins.
	WatchRowsRead func(counter *int64)
}

// Config is what the options of engine.Open fill in.
type Config struct {
	Knobs
	MemoryLimit int64
	// ScratchLimit is 0 for the default.
	ScratchLimit int64
	Dialect      sqlparse.Dialect
	Clock        func() time.Time
	Progress     func(progress.Event)
	Functions    *expr.Registry
	Files        files.Access
	Suspended    bool
	Logger       *slog.Logger
	// ServerlessWorkers and ServerlessMemory are 0 for the defaults.
	ServerlessWorkers int
	ServerlessMemory  int64
	// Inspect, if set, receives a function that describes the latest commit.
	Inspect *func() inspect.Snapshot
}

// Option is an engine.Option. Its method is unexported, so that only this module can make or apply one.
type Option interface {
	apply(*Config) error
}

// Func makes an Option of a function.
type Func func(*Config) error

func (f Func) apply(config *Config) error { return f(config) }

// Apply lets an option change the configuration.
func (c *Config) Apply(option Option) error { return option.apply(c) }

// With returns an option that sets the knobs.
func With(knobs Knobs) Option {
	return Func(func(config *Config) error {
		config.Knobs = knobs
		return nil
	})
}

// WithDialect returns an option that sets the dialect of SQL text.
func WithDialect(dialect sqlparse.Dialect) Option {
	return Func(func(config *Config) error {
		config.Dialect = dialect
		return nil
	})
}

// WithInspection returns an option that sets *latest to a function that describes the latest commit.
func WithInspection(latest *func() inspect.Snapshot) Option {
	return Func(func(config *Config) error {
		config.Inspect = latest
		return nil
	})
}
