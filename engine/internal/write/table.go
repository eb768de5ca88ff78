// Package write changes the rows of base tables and enforces their constraints.
//
// A statement reads the snapshot that it started with and builds a new value of
// one table, so it never sees its own changes and a failure leaves nothing to undo.
package write

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/settings"
	"github.com/deltaloom/deltaloom/internal/data/vector"
	"github.com/deltaloom/deltaloom/internal/expr"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/planner"
	"github.com/deltaloom/deltaloom/state"
)

// Table is one statement's change to one base table. Its methods take rows
// with the entry's columns, in order.
type Table struct {
	// Affected counts rows for the statement's result.
	Affected int64
	// KeepsZero stores a 0 that MySQL's INSERT gives for an AUTO_INCREMENT column, which otherwise asks for a value.
	KeepsZero bool

	ctx    context.Context
	env    *expr.Env
	entry  *catalog.Entry
	object *state.Object
	// stored holds the changes made before writer was started.
	stored *state.Table
	writer *state.Writer
	checks []*expr.Compiled
	// statement is nil for a load.
	statement *Statement
	// These are the foreign keys that it guards.
	foreignKeys []catalog.ForeignKey
	referrers   []catalog.Referrer
}

// Open starts a change to the table that entry describes and object stores.
func Open(ctx context.Context, env *expr.Env, entry *catalog.Entry, object *state.Object) (*Table, error) {
	if err := RequireTable(entry); err != nil {
		return nil, err
	}
	t := &Table{ctx: ctx, env: env, entry: entry, object: object, stored: object.Table}
	for _, check := range entry.Checks {
		compiled, err := expr.Compile(check.Condition, env.Functions)
		if err != nil {
			return nil, err
		}
		t.checks = append(t.checks, compiled)
	}
	return t, nil
}

// RequireTable refuses a relation that cannot be written.
func RequireTable(entry *catalog.Entry) error {
	if entry.Kind != catalog.Table {
		return sqlerr.New(sqlerr.WrongObjectType, "cannot change %s", entry)
	}
	return nil
}

// RequireMutable refuses an action that removes rows from an append-only table.
func RequireMutable(entry *catalog.Entry, action string) error {
	if !entry.AppendOnly {
		return nil
	}
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "%s is not allowed on append-only %s", action, entry)
}

// Finish returns the table's new storage, or nil if nothing changed.
func (t *Table) Finish() (*state.Object, error) {
	if err := t.flush(); err != nil || t.stored == t.object.Table {
		return nil, err
	}
	t.noteUpdates()
	object := *t.object
	object.Table, object.Progress = t.stored, t.entry.SequenceProgress()
	return &object, nil
}

// flush makes stored show every change so far.
func (t *Table) flush() error {
	if t.writer == nil {
		return nil
	}
	stored, err := t.writer.Finish()
	t.stored, t.writer = stored, nil
	return t.entry.ExplainDuplicate(err, t.env.Zone)
}

func (t *Table) output() *state.Writer {
	if t.writer == nil {
		t.writer = t.stored.NewWriter()
	}
	return t.writer
}

// Insert checks rows against the constraints and adds them.
func (t *Table) Insert(rows *vector.Batch) error {
	if err := t.validate(rows); err != nil {
		return err
	}
	return t.store(rows)
}

func (t *Table) store(rows *vector.Batch) error {
	if err := settings.Canceled(t.ctx); err != nil || rows.Len == 0 {
		return err
	}
	if err := t.checkStoring(); err != nil {
		return err
	}
	return t.entry.ExplainDuplicate(t.output().Append(t.bySlot(rows)), t.env.Zone)
}

func (t *Table) remove(ids []int64) error {
	if len(ids) == 0 {
		return nil
	}
	if err := RequireMutable(t.entry, "changing or deleting a row"); err != nil {
		return err
	}
	if err := t.checkRemoving(); err != nil {
		return err
	}
	return t.output().Delete(ids)
}

// bySlot lays rows out as storage has them, with NULL for dropped columns.
func (t *Table) bySlot(rows *vector.Batch) *vector.Batch {
	types := t.stored.Types()
	cols := make([]*vector.Vector, len(types))
	for i, column := range t.entry.Columns {
		cols[column.Slot] = rows.Cols[i].As(column.Type)
	}
	for slot, col := range cols {
		if col == nil {
			cols[slot] = vector.NewNulls(types[slot], rows.Len)
		}
	}
	return rows.WithCols(cols)
}

// generate returns rows in which the NULLs of the identity columns at positions
// are replaced by new values.
func (t *Table) generate(rows *vector.Batch, positions []int) (*vector.Batch, error) {
	for position, column := range t.entry.Columns {
		if column.Sequence == nil {
			continue
		}
		follows, fills := column.Sequence.Kind == planner.AutoIncrement, slices.Contains(positions, position)
		if !follows && !fills {
			continue
		}
		given := rows.Cols[position]
		filled := vector.New(column.Type, rows.Len)
		for i, word := range given.Words {
			var err error
			switch {
			case !given.IsNull(i) && (word != 0 || !follows || !fills || !t.generatesForZero()):
				if follows {
					column.Sequence.Pass(word)
				}
			case fills:
				if word, err = column.NextValue(); err != nil {
					return nil, err
				}
			default:
				filled.SetNull(i)
			}
			filled.Words[i] = word
		}
		rows = rows.WithCols(slices.Clone(rows.Cols))
		rows.Cols[position] = filled
	}
	return rows, nil
}

// violation is the failure of one row of a batch.
type violation struct {
	error
	row int
}

func (v violation) Unwrap() error { return v.error }

// withoutRow returns the error that a violation carries, or else err.
func withoutRow(err error) error {
	if v, ok := errors.AsType[violation](err); ok {
		return v.error
	}
	return err
}

func (t *Table) validate(rows *vector.Batch) error {
	for i, column := range t.entry.Columns {
		if row := slices.Index(rows.Cols[i].Nulls, true); column.NotNull && row >= 0 {
			return violation{sqlerr.New(sqlerr.NotNullViolation, "null value in column %q of relation %q violates not-null constraint: the row is %s",
				column.Name, t.entry.Name, t.describe(rows, row)), row}
		}
	}
	for i, check := range t.checks {
		verdicts, err := check.Eval(t.entry.Checks[i].Env(t.env), t.bySlot(rows))
		if err != nil {
			return err
		}
		for row, verdict := range verdicts.Words {
			if verdict == 0 && !verdicts.IsNull(row) {
				return violation{sqlerr.New(sqlerr.CheckViolation, "row for relation %q violates check constraint %q: the row is %s",
					t.entry.Name, t.entry.Checks[i].Name, t.describe(rows, row)), row}
			}
		}
	}
	return nil
}

// ValidateStored checks the rows that the table has against its NOT NULL and CHECK constraints.
func (t *Table) ValidateStored() error {
	return withoutRow(t.stored.Scan(t.entry.Slots(), nil, func(rows *vector.Batch) error {
		if err := settings.Canceled(t.ctx); err != nil {
			return err
		}
		return t.validate(rows)
	}))
}

func (t *Table) describe(rows *vector.Batch, row int) string {
	const longestValue = 64
	values := make([]string, len(rows.Cols))
	for i, col := range rows.WithUserTypes(t.entry.Types()).Cols {
		switch text := string(expr.AppendText(nil, col, row, t.env.Zone)); {
		case col.IsNull(row):
			values[i] = "null"
		case len(text) > longestValue:
			values[i] = strings.ToValidUTF8(text[:longestValue], "") + "..."
		default:
			values[i] = text
		}
	}
	return "(" + strings.Join(values, ", ") + ")"
}
