package scriptio

import "github.com/deltaloom/deltaloom/internal/sqlerr"

// The most that one text may hold, in either dialect. A script is cut into one text a statement.
const (
	MaxBytes  = 256 << 20
	MaxTokens = 5_000_000
)

// The errors for a text that holds more.
var (
	ErrTooManyBytes  = sqlerr.New(sqlerr.LimitExceeded, "the SQL text is longer than %d MiB", MaxBytes>>20)
	ErrTooManyTokens = sqlerr.WithHint(sqlerr.New(sqlerr.LimitExceeded, "the SQL text has more than %d tokens", MaxTokens), "split it, or load rows with COPY")
)
