package sqlerr

import (
	"errors"
	"fmt"
)

// Prefix starts the message of an error with where it arose. Errors of other types, and nil, pass through.
func Prefix(err error, format string, args ...any) error {
	cause, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	placed := cause.copy()
	placed.Message = fmt.Sprintf(format, args...) + ": " + cause.Message
	return placed
}
