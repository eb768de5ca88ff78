package soak

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"path"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

var crashPoints = flag.Int("crashes", 120, "the least number of crash points for TestCrashes")

// TestCrashes cuts the power before every write, sync, rename and removal of a
// history, and again at one of those of each recovery.
func TestCrashes(t *testing.T) {
	points, again, during := 0, 0, map[string]int{}
	for seed := *firstSeed; points+again < *crashPoints && !t.Failed(); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := seeded(seed)
			sizes := randomSizes(random)
			for _, c := range crashesOf(t, random, sizes, bank{}.history(random, min(40, *crashPoints/10))) {
				points, during[c.during] = points+1, during[c.during]+1
				if second := c.recover(t, random, sizes); second != nil {
					again++
					second.recover(t, nil, sizes)
				}
			}
			t.Logf("%d and %d so far", points, again)
		})
	}
	t.Logf("%d crash points, and %d more during recovery; by activity: %v", points, again, during)
}

// crash is the disk as a power cut left it.
type crash struct {
	disk   *vfs.MemFS
	during string
	// possible holds the acknowledged state and the one in flight.
	possible []bank
	// seen is the longest ledger that a reader had seen.
	seen int
}

func cutPower(disk *vfs.MemFS, random *rand.Rand) *vfs.MemFS {
	return disk.CrashClone(vfs.CrashCloneCfg{UnsyncedDataPercent: pick(random, 0, 0, 30, 70, 100), RNG: seeded(random.Uint64())})
}

// beforeWrites calls hook, one call at a time, before each operation that changes fs.
func beforeWrites(fs vfs.FS, hook func(errorfs.Op) error) vfs.FS {
	var mutex sync.Mutex
	return errorfs.Wrap(fs, errorfs.InjectorFunc(func(op errorfs.Op) error {
		if op.Kind.ReadOrWrite() != errorfs.OpIsWrite || op.Kind == errorfs.OpFileClose {
			return nil
		}
		mutex.Lock()
		defer mutex.Unlock()
		return hook(op)
	}))
}

// compactionSpy notes the files that compactions write.
type compactionSpy struct {
	vfs.FS
	outputs *sync.Map
}

func (s compactionSpy) Create(name string, category vfs.DiskWriteCategory) (vfs.File, error) {
	if strings.Contains(string(category), "compaction") {
		s.outputs.Store(name, true)
	}
	return s.FS.Create(name, category)
}

// crashesOf runs a history once, and returns a crash for each of its file operations.
func crashesOf(t *testing.T, random *rand.Rand, sizes sizes, steps []step) (crashes []crash) {
	var (
		disk, luck = vfs.NewCrashableMem(), seeded(random.Uint64())
		current    atomic.Pointer[crash]
		opened     atomic.Pointer[engine.DB]
		seen       atomic.Int64
		compacted  sync.Map
	)
	fs := compactionSpy{outputs: &compacted, FS: beforeWrites(disk, func(op errorfs.Op) error {
		peek(opened.Load(), &seen)
		// Read in this order, what a reader saw cannot be newer than the disk, nor the disk than the step.
		c := crash{seen: int(seen.Load())}
		for before := current.Load(); ; before = current.Load() {
			if c.disk = cutPower(disk, luck); before == current.Load() {
				c.during, c.possible = before.during, before.possible
				break
			}
		}
		if _, ok := compacted.Load(op.Path); ok {
			c.during = "compaction"
		} else if path.Ext(op.Path) == ".sst" && c.during != "open" && c.during != "close" {
			c.during = "flush"
		}
		crashes = append(crashes, c)
		return nil
	})}
	for state := (bank{}); len(steps) > 0; {
		current.Store(&crash{during: "open", possible: []bank{state}})
		db, err := sizes.open(fs, "db")
		require.NoError(t, err)
		opened.Store(db)
		for n := 8 + random.IntN(25); n > 0 && len(steps) > 0; n, steps = n-1, steps[1:] {
			current.Store(&crash{during: strings.ToLower(strings.TrimSuffix(strings.Fields(steps[0].sql)[0], ";")), possible: []bank{state, steps[0].after}})
			exec(t, db, steps[0].sql)
			state = steps[0].after
		}
		opened.Store(nil)
		current.Store(&crash{during: "close", possible: []bank{state}})
		require.NoError(t, db.Close())
	}
	return crashes
}

// peek lets a reader look while a file operation is held up, unless the reader must wait for that.
func peek(db *engine.DB, seen *atomic.Int64) {
	if db == nil {
		return
	}
	done := make(chan struct{})
	go func() {
		defer close(done)
		if rows, err := rowsOf(db, "SELECT count(*) FROM ledger"); err == nil {
			n, _ := strconv.ParseInt(rows[0], 10, 64)
			for old := seen.Load(); n > old && !seen.CompareAndSwap(old, n); old = seen.Load() {
			}
		}
	}()
	select {
	case <-done:
	case <-time.After(50 * time.Millisecond):
	}
}

// recover opens the disk, checks it and at times writes to it. With random, it returns a crash during the opening.
func (c crash) recover(t *testing.T, random *rand.Rand, sizes sizes) (second *crash) {
	var opening atomic.Bool
	operations, fatal := 0, 0
	if random != nil {
		const leastOperations = 25
		fatal = 1 + random.IntN(leastOperations+random.IntN(15))
	}
	opening.Store(random != nil)
	db, err := sizes.open(beforeWrites(c.disk, func(errorfs.Op) error {
		if operations++; opening.Load() && operations == fatal {
			second = &crash{cutPower(c.disk, random), "recovery", c.possible, c.seen}
		}
		return nil
	}), "db")
	opening.Store(false)
	require.NoError(t, err, "after a crash during %s", c.during)
	defer func() { require.NoError(t, db.Close()) }()
	state := requireOneOf(t, db, c.possible...)
	require.GreaterOrEqual(t, len(state.ledger), c.seen, "a reader saw a commit that was lost")
	if random != nil && random.IntN(8) == 0 {
		next := state.history(seeded(uint64(len(state.ledger))), 2)
		exec(t, db, next[0].sql+"; "+next[1].sql)
		require.NoError(t, next[1].after.compare(db))
	}
	return second
}
