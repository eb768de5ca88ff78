package refresh

import (
	"log/slog"
	"time"

	"github.com/deltaloom/deltaloom/engine/internal/settings"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/support/progress"
	"github.com/deltaloom/deltaloom/state"
)

// Runtime is what all work on one database shares.
type Runtime struct {
	Store     *state.Store
	Functions *expr.Registry
	Clock     func() time.Time
	Defaults  *settings.Settings
	Logger    *slog.Logger
	// Progress is nil unless the application wants reports.
	Progress func(progress.Event)
	// WatchRowsRead is nil outside tests.
	WatchRowsRead func(counter *int64)
	// Suspended makes every dynamic table behave as if it were paused.
	Suspended  bool
	Serverless *Pool
	History    History

	costs  costs
	offers offers
}

// Now reads the clock, in microseconds.
func (r *Runtime) Now() int64 { return r.Clock().UnixMicro() }
