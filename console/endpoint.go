package console

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/deltaloom/deltaloom/engine"
)

const mostBodyBytes = 256 << 10

// slots has room for the requests that may run at once.
type slots chan struct{}

// endpoint is a route that answers in JSON, within limits.
type endpoint struct {
	method string
	slots  slots
	answer func(context.Context, request) (any, error)
}

type request struct {
	parameters url.Values
	body       []byte
}

func (e endpoint) serve(w http.ResponseWriter, r *http.Request, timeout time.Duration) {
	if !hasMethod(w, r, e.method) {
		return
	}
	// The body comes first, so that a slow client holds no slot.
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, mostBodyBytes))
	if _, isLarge := errors.AsType[*http.MaxBytesError](err); isLarge {
		writeError(w, refuse(http.StatusRequestEntityTooLarge, "the request is larger than %d kB", mostBodyBytes>>10))
	} else if err != nil {
		writeError(w, refuse(http.StatusBadRequest, "cannot read the request: %v", err))
	} else if answer, err := e.run(r.Context(), request{r.URL.Query(), body}, timeout); err != nil {
		writeError(w, err)
	} else {
		writeJSON(w, http.StatusOK, answer)
	}
}

func (e endpoint) run(ctx context.Context, r request, timeout time.Duration) (any, error) {
	select {
	case e.slots <- struct{}{}:
		defer func() { <-e.slots }()
	default:
		return nil, refuse(http.StatusTooManyRequests, "the console is already running %d queries; try again when one has ended", cap(e.slots))
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	answer, err := e.answer(ctx, r)
	if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
		return nil, &failure{status: http.StatusBadRequest, Code: "57014", Message: fmt.Sprintf("the query was canceled at the console's time limit of %s", timeout)}
	}
	return answer, err
}

// hasMethod answers the request itself if it returns false.
func hasMethod(w http.ResponseWriter, r *http.Request, method string) bool {
	if r.Method == method || r.Method == http.MethodHead && method == http.MethodGet {
		return true
	}
	w.Header().Set("Allow", method)
	writeError(w, refuse(http.StatusMethodNotAllowed, "use %s", method))
	return false
}

// failure is an error as the client gets it.
type failure struct {
	status  int
	Message string `json:"message"`
	Code    string `json:"code,omitempty"`
	Hint    string `json:"hint,omitempty"`
	Line    int    `json:"line,omitempty"`
	Column  int    `json:"column,omitempty"`
}

func (f *failure) Error() string { return f.Message }

var errNoRoute = refuse(http.StatusNotFound, "the console has no such page")

func refuse(status int, format string, args ...any) error {
	return &failure{status: status, Message: fmt.Sprintf(format, args...)}
}

func failureOf(err error) *failure {
	if known, ok := errors.AsType[*failure](err); ok {
		return known
	}
	f := &failure{status: http.StatusInternalServerError, Message: err.Error()}
	if sql, ok := errors.AsType[*engine.Error](err); ok {
		f = &failure{http.StatusBadRequest, sql.Message, sql.Code, sql.Hint, sql.Line, sql.Column}
	}
	if errors.Is(err, engine.ErrClosed) {
		f.status = http.StatusServiceUnavailable
	}
	f.Message = clip(f.Message) // It may quote a value.
	return f
}

func writeError(w http.ResponseWriter, err error) {
	f := failureOf(err)
	writeJSON(w, f.status, map[string]*failure{"error": f})
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // It fails only if the client has left.
}

func milliseconds(d time.Duration) float64 { return float64(d) / float64(time.Millisecond) }
