package refresh

import (
	"cmp"
	"context"
	"runtime"

	"golang.org/x/sync/semaphore"

	"github.com/deltaloom/deltaloom/engine/internal/settings"
)

// workMemShare is the part of a refresh's memory that one operator's work_mem may be.
// A grouping takes four times that and a join twice.
const workMemShare = 8

// Pool is the workers and memory that all serverless refreshes share. Each worker
// comes with an equal part of the memory.
type Pool struct {
	Workers int
	memory  int64
	free    *semaphore.Weighted
}

// NewPool returns a pool. 0 workers stands for half the cores.
func NewPool(workers int, memory int64) *Pool {
	workers = cmp.Or(workers, max(runtime.GOMAXPROCS(0)/2, 1))
	return &Pool{Workers: workers, memory: memory, free: semaphore.NewWeighted(int64(workers))}
}

// enter waits for the workers that values ask for, or for one if the work is small, and
// returns the settings cut down to their share. The caller must pass those to leave.
func (p *Pool) enter(ctx context.Context, values *settings.Settings, small bool) (*settings.Settings, error) {
	granted := *values
	if granted.Workers = min(max(values.Workers, 1), p.Workers); small {
		granted.Workers = 1
	}
	granted.WorkMem = min(values.WorkMem, max(p.memory/int64(p.Workers)*int64(granted.Workers)/workMemShare, 1))
	if p.free.Acquire(ctx, int64(granted.Workers)) != nil {
		return nil, settings.Canceled(ctx)
	}
	return &granted, nil
}

func (p *Pool) leave(granted *settings.Settings) { p.free.Release(int64(granted.Workers)) }
