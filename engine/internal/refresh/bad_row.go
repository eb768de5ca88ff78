package refresh

import (
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/operators"
	"github.com/deltaloom/deltaloom/state"
)

// longestShown bounds, in characters, each value of a row in a message.
const longestShown = 64

// explainBadRow adds the row and the way out to an error that a row of a table with a retention
// causes. Such a row cannot be corrected or deleted, and a rebuild would lose what is forgotten.
func (r *Run) explainBadRow(c *operators.Context, entry *catalog.Entry, old *state.Object, err error) error {
	cause, ok := errors.AsType[*sqlerr.Error](err)
	if !ok || !isAboutValues(cause.Code) || r.Forgetful(entry) == nil {
		return err
	}
	err = sqlerr.WithHint(cause, "the totals so far are safe; go on from them with CREATE OR REPLACE DYNAMIC TABLE %s "+
		"WITH (keep_totals = true) AS a query that accepts the row, for example through try_cast", entry.SQLName())
	for _, id := range entry.Dynamic.Inputs {
		if input := r.Catalog.Entry(id); r.Forgets(input) && old.Derived.Inputs[id] != nil {
			search := rowSearch{c, entry, input, old, r.Root.Object(id).Table, cause.Code}
			if row := search.describe(); row != "" {
				return sqlerr.Prefix(err, "row %s of %s", row, input)
			}
		}
	}
	return err
}

// isAboutValues reports whether a SQLSTATE is that of a data exception, a value that is too large or a failed Go function.
func isAboutValues(code string) bool {
	return strings.HasPrefix(code, "22") || code == sqlerr.LimitExceeded || code == sqlerr.ExternalRoutineException
}

// rowSearch finds a row that fails a refresh by trying halves of an input's new rows.
type rowSearch struct {
	context      *operators.Context
	entry, input *catalog.Entry
	old          *state.Object
	current      *state.Table
	code         string
}

// fails reports whether a refresh meets the error if it takes in just a span of the input.
func (s rowSearch) fails(span state.Span) bool {
	program, _ := s.entry.Dynamic.Program()
	before, after := s.current.Around(span)
	from := *s.old
	from.Derived = new(*from.Derived)
	from.Derived.Inputs = maps.Clone(from.Derived.Inputs)
	from.Derived.Inputs[s.input.ID] = before

	c := *s.context
	c.Progress, c.Source = nil, func(id uint64) (operators.Source, error) {
		if id == s.input.ID {
			return operators.Source{Table: after}, nil
		}
		return s.context.Source(id)
	}
	_, err := program.View.Refresh(&c, &from)
	return sqlerr.CodeOf(err) == s.code
}

// describe returns the first row that fails by itself, or "" if it finds none.
func (s rowSearch) describe() (row string) {
	span := s.current.Span(s.old.Derived.Inputs[s.input.ID])
	if s.fails(state.Span{From: span.From, Until: span.From}) {
		return ""
	}
	for span.Until-span.From > 1 {
		firstHalf := state.Span{From: span.From, Until: (span.From + span.Until) / 2}
		if s.fails(firstHalf) {
			span = firstHalf
		} else {
			span.From = firstHalf.Until
		}
	}
	if !s.fails(span) {
		return ""
	}
	_ = s.current.ScanSpan(span, s.input.Slots(), nil, func(b *vector.Batch) error { // the refresh has just read it
		values := make([]string, len(b.Cols))
		for i, col := range b.WithUserTypes(s.input.Types()).Cols {
			values[i] = s.show(col)
		}
		row = fmt.Sprintf("(%s)=(%s)", strings.Join(s.input.ColumnNames(), ", "), strings.Join(values, ", "))
		return nil
	})
	return row
}

func (s rowSearch) show(value *vector.Vector) string {
	if value.IsNull(0) {
		return "null"
	}
	text := string(expr.AppendText(nil, value, 0, s.context.Env.Zone))
	if start := fmt.Sprintf("%.*s", longestShown, text); len(start) < len(text) {
		return start + "..."
	}
	return text
}
