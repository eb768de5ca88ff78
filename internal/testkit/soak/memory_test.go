package soak

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/deltaloom/deltaloom/engine"
	"github.com/deltaloom/deltaloom/server"
)

func liveHeap() int64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return int64(sample[0].Value.Uint64())
}

// mostHeld returns the most that any collection during work found alive, beyond what was before it.
func mostHeld(work func()) int64 {
	defer debug.SetGCPercent(debug.SetGCPercent(25))
	runtime.GC()
	before := liveHeap()
	var most atomic.Int64
	var done atomic.Bool
	var watch func(struct{})
	watch = func(struct{}) {
		most.Store(max(most.Load(), liveHeap()))
		if !done.Load() {
			runtime.AddCleanup(new([64]byte), watch, struct{}{})
		}
	}
	watch(struct{}{})
	defer done.Store(true)
	work()
	return most.Load() - before
}

// TestHeapHeld is TestPeakMemory at a small size, at which each use still passes several times the limit through its operators.
func TestHeapHeld(t *testing.T) {
	const limit = 16 << 20
	z, dir := memorySizes{wide: 1000, narrow: 200_000, running: 1500, clients: 16}, t.TempDir()
	db := open(t, dir, engine.WithMemoryLimit(limit))
	wire, err := server.Listen(db, server.Config{Address: "127.0.0.1:0", Password: serverPassword})
	require.NoError(t, err)
	defer func() { require.NoError(t, wire.Close()) }()
	for _, use := range memoryUses {
		if !use.isQuick {
			continue
		}
		held := mostHeld(func() {
			if use.clients != nil {
				use.clients(t, wire.Addr().String(), z)
				return
			}
			for _, sql := range use.statements(z, dir) {
				if strings.HasPrefix(strings.TrimSpace(sql), "SELECT") {
					require.Equal(t, "t", value(t, db, sql), sql)
				} else {
					exec(t, db, sql)
				}
			}
		})
		t.Logf("%s: %d MB", use.name, held>>20)
		require.Less(t, held, int64(2*limit), use.name)
	}
}
