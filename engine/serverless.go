package engine

import (
	"github.com/deltaloom/deltaloom/internal/hooks/tuning"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// WithServerlessPool sets the workers, and the bytes of working memory, that all refreshes with
// computing_resource = 'serverless' share. The default is half the cores and a quarter of the memory limit.
func WithServerlessPool(workers int, bytes int64) Option {
	return tuning.Func(func(config *tuning.Config) error {
		if workers < 1 || bytes < smallestMemoryLimit {
			return sqlerr.New(sqlerr.InvalidParameterValue, "the serverless pool needs at least 1 worker and 1 MB, and has %d and %d bytes", workers, bytes)
		}
		config.ServerlessWorkers, config.ServerlessMemory = workers, bytes
		return nil
	})
}
