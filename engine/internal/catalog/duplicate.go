package catalog

import (
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/state"
)

// ExplainDuplicate names the constraint and the key if err is storage's report
// of a repeated key in the entry's rows. It returns other errors, and nil, as they are.
func (e *Entry) ExplainDuplicate(err error, zone *time.Location) error {
	duplicate, ok := errors.AsType[*state.DuplicateKeyError](err)
	if !ok {
		return err
	}
	at := slices.IndexFunc(e.Indexes, func(index Index) bool { return index.Unique && slices.Equal(index.Slots, duplicate.Slots) })
	if at < 0 {
		return sqlerr.New(sqlerr.UniqueViolation, "duplicate key in %s", e)
	}
	index := e.Indexes[at]
	if !index.IsComputed() {
		index.Parts = nil // which may repeat a column
	}
	values := make([]string, len(index.Key()))
	for i, part := range index.Key() {
		values[i] = string(expr.AppendText(nil, duplicate.Key.Cols[i].As(e.TypeOfPart(part)), 0, zone))
	}
	return e.Violated(index.Name, sqlerr.New(sqlerr.UniqueViolation,
		"duplicate key value violates unique constraint %q: key (%s)=(%s) already exists",
		index.Name, strings.Join(e.KeyNames(index), ", "), strings.Join(values, ", ")))
}
