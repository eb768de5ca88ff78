package throttle

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// waitOf makes an attempt, and returns how long it waited on the test's fake clock.
func waitOf(t *testing.T, gate *Gate, isRight bool) time.Duration {
	t.Helper()
	start := time.Now()
	require.NoError(t, gate.Pass(nil, isRight))
	return time.Since(start)
}

func TestFailuresSlowDownUntilTheyAreForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := NewGate()
		for range 2 {
			var waits []time.Duration
			for range 8 {
				waits = append(waits, waitOf(t, gate, false))
			}
			assert.Equal(t, "[0s 0s 0s 250ms 500ms 1s 2s 2s]", fmt.Sprint(waits))
			assert.Equal(t, 2*time.Second, waitOf(t, gate, true), "a right guess shows no sooner than a wrong one")
			assert.Zero(t, waitOf(t, gate, true))
			assert.Zero(t, waitOf(t, gate, false))
			assert.Equal(t, 2*time.Second, waitOf(t, gate, true), "a success makes up for nothing")
			time.Sleep(time.Minute)
		}
	})
}

func TestGuessesInParallelAreNoFaster(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := NewGate()
		var answered atomic.Int32
		var guessers sync.WaitGroup
		for range 1000 {
			guessers.Go(func() {
				if gate.Pass(nil, false) == nil {
					answered.Add(1)
				}
			})
		}
		guessers.Wait()
		assert.EqualValues(t, 7, answered.Load(), "three at once, and then after 0.25, 0.75, 1.75 and 3.75 seconds")
		assert.Less(t, waitOf(t, gate, true), 2*time.Second)
	})
}

func TestAUserGetsPastAClientThatRepeatsAnOldPassword(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := NewGate()
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		go func() {
			for ctx.Err() == nil {
				_ = gate.Pass(ctx.Done(), false)
			}
		}()
		for range 20 {
			time.Sleep(700 * time.Millisecond)
			assert.LessOrEqual(t, waitOf(t, gate, true), 4*time.Second, "the delay of the client ahead, and its own")
		}
	})
}

func TestOneMachineIsOneClient(t *testing.T) {
	machines := [][]string{
		{"127.0.0.1:1", "127.9.9.9:2", "[::1]:3", "@"},
		{"192.0.2.1:1", "192.0.2.1:2", "[::ffff:192.0.2.1]:3", "192.0.2.1"},
		{"192.0.2.2:1"},
		{"[2001:db8::1]:1", "[2001:db8::ffff:2%eth0]:2"},
		{"[2001:db8:0:1::1]:1"},
	}
	for i, addresses := range machines {
		for _, address := range addresses {
			for j, other := range machines {
				assert.Equal(t, i == j, clientOf(address) == clientOf(other[0]), "%s and %s", address, other[0])
			}
		}
	}
}
