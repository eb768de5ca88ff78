package main

import (
	"cmp"
	"os"
	"runtime/debug"

	"github.com/spf13/pflag"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
	"github.com/deltaloom/deltaloom/internal/support/units"
)

// limits are the bytes of memory and of scratch files that a database may use, with 0 for the default.
type limits struct{ memory, scratch int64 }

func (l *limits) addFlags(flags *pflag.FlagSet) {
	flags.Func("memory-limit", "keep caches and state within `SIZE`, such as 512MB", func(size string) (err error) {
		l.memory, err = units.ParseSize(size)
		return err
	})
	flags.Func("scratch-limit", "let sorts, joins and groupings spill up to `SIZE` to disk (default 32GB)", func(size string) (err error) {
		l.scratch, err = units.ParseSize(size)
		return err
	})
}

// open opens a database under the limits.
func (l limits) open(dir string, settings ...engine.Option) (*engine.DB, error) {
	if l.memory != 0 {
		settings = append(settings, engine.WithMemoryLimit(l.memory))
	}
	if l.scratch != 0 {
		settings = append(settings, engine.WithScratchLimit(l.scratch))
	}
	// What a database in memory stores is outside the limit.
	if ownsProcess && dir != engine.Memory && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(l.heapLimit())
	}
	return engine.Open(dir, settings...)
}

// ownsProcess is false in tests, which run many commands in one process.
var ownsProcess bool

// heapLimit is the size of the heap from which the collector works harder. It leaves
// room for the program's code and Pebble's buffers, and is above what the engine keeps alive.
func (l limits) heapLimit() int64 {
	const smallest = 96 << 20
	memory := cmp.Or(l.memory, tuning.DefaultMemoryLimit)
	return max(memory, memory+memory/4, smallest)
}
