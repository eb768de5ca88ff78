package soak

import (
	"context"
	"errors"
	"flag"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
)

var firstSeed = flag.Uint64("seed", 1, "the first seed")

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func pick[T any](random *rand.Rand, choices ...T) T { return choices[random.IntN(len(choices))] }

// sizes are small enough, at times, that a few rows cross every boundary.
type sizes struct {
	tuning.Knobs
	memory int64
}

func randomSizes(random *rand.Rand) sizes {
	return sizes{
		Knobs:  tuning.Knobs{ChunkRows: pick(random, 0, 4, 8), PageRows: pick(random, 0, 4, 8), NoBackground: pick(random, false, true)},
		memory: pick[int64](random, 4<<10, 16<<20),
	}
}

func (s sizes) open(fs vfs.FS, dir string, options ...engine.Option) (*engine.DB, error) {
	return engine.Open(dir, append(options, tuning.Func(func(config *tuning.Config) error {
		config.Knobs, config.MemoryLimit = s.Knobs, s.memory
		config.FS = fs
		return nil
	}))...)
}

type querier interface {
	Query(ctx context.Context, sql string, args ...any) (*engine.Rows, error)
}

// rowsOf returns a query's rows as sorted text.
func rowsOf(q querier, sql string) ([]string, error) {
	rows, err := q.Query(context.Background(), sql)
	if err != nil {
		return nil, err
	}
	var lines []string
	for values := make([]string, len(rows.Columns())); rows.Next(); {
		for i := range values {
			values[i], _ = rows.Text(i)
		}
		lines = append(lines, strings.Join(values, "|"))
	}
	slices.Sort(lines)
	return lines, rows.Close()
}

func value(t testing.TB, q querier, sql string) string {
	t.Helper()
	rows, err := rowsOf(q, sql)
	require.NoError(t, err, "%.200s", sql)
	return strings.Join(rows, " ")
}

func exec(t testing.TB, db *engine.DB, sql string, args ...any) {
	t.Helper()
	_, err := db.Exec(context.Background(), sql, args...)
	require.NoError(t, err, "%.200s", sql)
}

func open(t testing.TB, dir string, options ...engine.Option) *engine.DB {
	t.Helper()
	db, err := engine.Open(dir, options...)
	require.NoError(t, err)
	t.Cleanup(func() { require.NoError(t, db.Close()) })
	return db
}

func codeOf(err error) string {
	if e, ok := errors.AsType[*engine.Error](err); ok {
		return e.Code
	}
	return ""
}

// requireNoLeaks fails the test if it ends with more goroutines than it has now, apart from those in some functions.
func requireNoLeaks(t *testing.T, excused ...string) {
	count := func() int {
		stacks := make([]byte, 1<<20)
		all, goroutines := string(stacks[:runtime.Stack(stacks, true)]), runtime.NumGoroutine()
		for _, function := range excused {
			goroutines -= strings.Count(all, function)
		}
		return goroutines
	}
	before := count()
	t.Cleanup(func() {
		for deadline := time.Now().Add(30 * time.Second); !t.Failed() && count() > before; time.Sleep(10 * time.Millisecond) {
			if time.Now().After(deadline) {
				stacks := make([]byte, 1<<16)
				t.Fatalf("%d goroutines, from %d:\n%s", runtime.NumGoroutine(), before, stacks[:runtime.Stack(stacks, true)])
			}
			runtime.GC()
		}
	})
}

// sizeOf adds up the files of a directory that may be changing.
func sizeOf(t testing.TB, fs vfs.FS, dir string) (size int64) {
	names, err := fs.List(dir)
	require.NoError(t, err)
	for _, name := range names {
		if info, err := fs.Stat(fs.PathJoin(dir, name)); err == nil {
			size += info.Size()
		}
	}
	return size
}
