package soak

import (
	"errors"
	"flag"
	"fmt"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/cockroachdb/pebble/v2/vfs"
	"github.com/cockroachdb/pebble/v2/vfs/errorfs"
	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
)

var faults = flag.Int("faults", 40, "how many histories TestWriteErrors and TestReadErrors each break")

// runUntilError runs steps, reopening now and then, and returns the first error
// with the states that the disk may hold. check is called before the last Close.
func runUntilError(open func() (*engine.DB, error), from bank, steps []step, check func(*engine.DB, bank)) (possible []bank, err error) {
	for state := from; ; {
		db, err := open()
		if err != nil {
			return []bank{state}, err
		}
		for n := 0; n < 12 && len(steps) > 0; n, steps = n+1, steps[1:] {
			if _, err := rowsOf(db, steps[0].sql); err != nil {
				check(db, state)
				return []bank{state, steps[0].after}, errors.Join(err, db.Close())
			}
			state = steps[0].after
		}
		if err := db.Close(); err != nil || len(steps) == 0 {
			return []bank{state}, err
		}
	}
}

// TestWriteErrors fails one write, sync, rename or removal, or all from one on.
func TestWriteErrors(t *testing.T) {
	requireNoLeaks(t)
	reported := 0
	for seed := *firstSeed; seed < *firstSeed+uint64(*faults); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := seeded(seed)
			sizes, disk := randomSizes(random), vfs.NewCrashableMem()
			countdown, lasting, cause := 1+random.IntN(300), pick(random, false, true), pick(random, syscall.ENOSPC, syscall.EIO)
			fs := beforeWrites(disk, func(errorfs.Op) error {
				if countdown--; countdown == 0 || countdown < 0 && lasting {
					return cause
				}
				return nil
			})
			code := map[syscall.Errno]string{syscall.ENOSPC: "53100", syscall.EIO: "58030"}[cause]
			possible, err := runUntilError(func() (*engine.DB, error) { return sizes.open(fs, "db") }, bank{}, bank{}.history(random, 36), func(db *engine.DB, state bank) {
				if _, err := db.Exec(t.Context(), "CREATE TABLE more (n int)"); lasting || err != nil {
					require.Equal(t, code, codeOf(err), err)
				}
				if state.created {
					require.Equal(t, fmt.Sprint(len(state.ledger)), value(t, db, "SELECT count(account) FROM ledger"))
				}
			})
			if err != nil {
				reported++
				require.Equal(t, code, codeOf(err), err)
				require.ErrorIs(t, err, cause)
			}
			for _, disk := range []*vfs.MemFS{cutPower(disk, random), disk} {
				db, err := sizes.open(disk, "db")
				require.NoError(t, err)
				requireOneOf(t, db, possible...)
				require.NoError(t, db.Close())
			}
		})
	}
	require.NotZero(t, reported)
	t.Logf("%d histories, %d of which met their error", *faults, reported)
}

// TestReadErrors fails a few reads in a row.
func TestReadErrors(t *testing.T) {
	requireNoLeaks(t)
	reported := 0
	for seed := *firstSeed; seed < *firstSeed+uint64(*faults); seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := seeded(seed)
			sizes, disk := randomSizes(random), vfs.NewMem()
			var countdown atomic.Int64
			countdown.Store(1 + random.Int64N(150))
			length := pick[int64](random, 1, 5)
			fs := errorfs.Wrap(disk, errorfs.InjectorFunc(func(op errorfs.Op) error {
				if op.Kind.ReadOrWrite() == errorfs.OpIsRead {
					if left := countdown.Add(-1); left <= 0 && left > -length {
						return syscall.EIO
					}
				}
				return nil
			}))
			possible, err := runUntilError(func() (*engine.DB, error) { return sizes.open(fs, "db") }, bank{}, bank{}.history(random, 36), func(*engine.DB, bank) {})
			if err != nil {
				reported++
				require.Equal(t, "58030", codeOf(err), err)
			}
			db, err := sizes.open(disk, "db")
			require.NoError(t, err)
			requireOneOf(t, db, possible...)
			require.NoError(t, db.Close())
		})
	}
	require.NotZero(t, reported)
	t.Logf("%d histories, %d of which met their error", *faults, reported)
}
