package blob

import (
	"math"
	"time"

	"github.com/cockroachdb/pebble/v2"

	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

func (d *Disk) pebbleOptions(lock *pebble.Lock, memtable int64) *pebble.Options {
	fs, compactions := &checkedFS{FS: orderedFS{d.fs}}, d.compactions
	options := &pebble.Options{
		FS:     fs,
		Lock:   lock,
		Logger: quietLogger{},
		EventListener: &pebble.EventListener{
			// The default exits. Without it the read returns an error.
			DataCorruption:       func(pebble.DataCorruptionInfo) {},
			BlobFileRewriteBegin: fs.noteRewrite,
			BackgroundError: func(error) {
				compactions.noteFailure()
				// Reading statistics is retried at once too, with no scheduler to ask.
				time.Sleep(10 * time.Millisecond)
			},
		},
		Cleaner:                     noRecycling{},
		FormatMajorVersion:          pebble.FormatValueSeparation,
		MemTableSize:                uint64(memtable),
		MemTableStopWritesThreshold: 3,
		// Memtables are charged to this cache. Values have their own, in decoded form.
		CacheSize: 3 * memtable,
		// A damaged table cannot be compacted, and writers must not wait for that forever.
		L0StopWritesThreshold: math.MaxInt32,
	}
	options.Experimental.CompactionScheduler = compactions
	// Values are packed already, and separating them keeps compactions from copying them.
	options.ApplyCompressionSettings(func() pebble.DBCompressionSettings { return pebble.DBCompressionNone })
	options.Experimental.ValueSeparationPolicy = func() pebble.ValueSeparationPolicy {
		policy := pebble.ValueSeparationPolicy{
			Enabled: true, MinimumSize: 1024, MaxBlobReferenceDepth: 100, TargetGarbageRatio: usualGarbage,
		}
		if d.shrinking.Load() {
			policy.TargetGarbageRatio = shrunkGarbage
		}
		return policy
	}
	return options
}

// noRecycling deletes old logs, where Pebble would keep four for reuse at their
// full size. It takes Clean from DeleteCleaner, and from ArchiveCleaner the
// unexported method that is the only way to turn reuse off.
type noRecycling struct {
	pebble.DeleteCleaner
	wantsContents
}

type wantsContents struct{ pebble.ArchiveCleaner }

type quietLogger struct{}

func (quietLogger) Infof(string, ...any)  {}
func (quietLogger) Errorf(string, ...any) {}

// Fatalf may not return: Pebble would go on to report a failed commit as a success.
func (quietLogger) Fatalf(format string, args ...any) {
	panic(sqlerr.New(sqlerr.IOError, "storage failed: "+format, args...))
}
