// Package failure turns whatever went wrong into an error with a SQLSTATE.
package failure

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"strings"

	"github.com/deltaloom/deltaloom/engine/internal/settings"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
)

// ErrClosed is the error for using a database after Close.
var ErrClosed = sqlerr.New(sqlerr.Shutdown, "the database is closed")

// Recover, when deferred, stores a panic in *err.
func Recover(err *error) {
	if cause := recover(); cause != nil {
		*err = FromPanic(cause)
	}
}

// FromPanic returns the error for a value that has just been recovered.
func FromPanic(cause any) error {
	if err, ok := cause.(*sqlerr.Error); ok {
		return err
	}
	return sqlerr.New(sqlerr.Internal, "internal error: %v (in %s)", cause, panicSite())
}

// panicSite names the innermost functions of the panic that is unwinding.
func panicSite() string {
	const shown = 4
	callers := make([]uintptr, 32)
	frames := runtime.CallersFrames(callers[:runtime.Callers(0, callers)])
	var sites []string
	for more, unwinding := true, false; more && len(sites) < shown; {
		var frame runtime.Frame
		frame, more = frames.Next()
		if unwinding && !strings.HasPrefix(frame.Function, "runtime.") {
			sites = append(sites, fmt.Sprintf("%s:%d", frame.Function[strings.LastIndex(frame.Function, "/")+1:], frame.Line))
		}
		unwinding = unwinding || frame.Function == "runtime.gopanic"
	}
	return strings.Join(sites, " < ")
}

// Classify gives err a SQLSTATE if it has none. If ctx has ended and that is
// what err reports, the result says why it ended.
func Classify(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	code := sqlerr.CodeOf(err)
	interrupted := code == sqlerr.QueryCanceled || errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded)
	switch {
	case code == sqlerr.Shutdown:
		return ErrClosed
	case interrupted && ctx.Err() != nil:
		return settings.Canceled(ctx)
	case code == "":
		return sqlerr.New(sqlerr.Internal, "%w", err)
	}
	return err
}

// IsCanceled reports whether err is that of a statement whose context ended.
func IsCanceled(err error) bool { return sqlerr.CodeOf(err) == sqlerr.QueryCanceled }

// Within starts the message of an error with where it arose.
func Within(err error, format string, args ...any) error {
	return sqlerr.Prefix(err, format, args...)
}
