package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/ddl"
	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/sqlparse"
	"github.com/deltaloom/deltaloom/state"
)

// Finding is a damaged part of an entry or, with no Part, a reason why it was not verified.
type Finding struct {
	ddl.Damage
	Message string
}

// Check examines one snapshot of the database.
func (d *Database) Check(ctx context.Context) (findings []Finding, err error) {
	s := d.NewSession()
	if err := s.Begin(ctx, true); err != nil {
		return nil, err
	}
	defer s.Rollback()
	// A failed statement ends the transaction, and the check goes on.
	s.block.tx.Work()
	defer s.block.tx.Share()()
	snapshot, checker := s.block.tx.Snapshot, state.NewChecker(ctx)
	for _, entry := range snapshot.Catalog.Entries() {
		found, err := checkStorage(checker, entry, snapshot.Root.Object(entry.ID))
		if err != nil {
			return nil, err
		}
		if len(found) == 0 && snapshot.Root.Object(entry.ID).Derived != nil {
			if found, err = s.checkResult(ctx, entry); err != nil {
				return nil, err
			}
		}
		findings = append(findings, found...)
	}
	return findings, nil
}

func checkStorage(checker *state.Checker, entry *catalog.Entry, object *state.Object) (findings []Finding, err error) {
	isSound := func(part ddl.Part, check func() error) bool {
		outcome := func() (err error) {
			defer failure.Recover(&err)
			return check()
		}()
		if code := sqlerr.CodeOf(outcome); code == sqlerr.DataCorrupted || code == sqlerr.Internal || code == sqlerr.IOError {
			findings = append(findings, Finding{ddl.Damage{Entry: entry, Part: part}, fmt.Sprintf("in its %s: %s", part, messageOf(outcome))})
		} else if outcome != nil {
			err = outcome
		}
		return outcome == nil
	}
	if table := object.Table; table != nil && isSound(ddl.Rows, func() error { return checker.Rows(table) }) {
		isSound(ddl.Indexes, func() error { return checker.Indexes(table) })
	}
	if derived := object.Derived; derived != nil && isSound(ddl.State, func() error { return checker.Derived(derived) }) {
		isSound(ddl.Borrowed, func() error { return checker.Borrowed(derived) })
	}
	if len(findings) == 0 {
		isSound(ddl.History, func() error { return checker.History(object) })
	}
	return findings, err
}

func messageOf(err error) string {
	if e, ok := errors.AsType[*sqlerr.Error](err); ok {
		return e.Message
	}
	return err.Error()
}

// checkResult runs VERIFY in the open transaction, which outlives its failure.
func (s *Session) checkResult(ctx context.Context, entry *catalog.Entry) ([]Finding, error) {
	finding := func(part ddl.Part, format string, args ...any) ([]Finding, error) {
		return []Finding{{ddl.Damage{Entry: entry, Part: part}, fmt.Sprintf(format, args...)}}, nil
	}
	if entry.Dynamic.Plan.HasDimensionJoin() {
		return finding("", "a dimension join keeps matches that its query would no longer make")
	}
	var out Output
	err := s.Execute(ctx, &Statement{node: &sqlparse.Verify{Table: sqlparse.ObjectName{Schema: entry.Schema, Name: entry.Name}}}, nil, &out)
	s.block.failed.Store(false)
	switch code := sqlerr.CodeOf(err); {
	case err != nil && (ctx.Err() != nil || s.db.IsClosed()):
		return nil, err
	case code == sqlerr.Internal:
		return finding(ddl.State, "%s", messageOf(err))
	case err != nil:
		return finding("", "%s", messageOf(err))
	}
	counts := out.batches[0].Cols
	if missing, unexpected := counts[2].Words[0], counts[3].Words[0]; missing != 0 || unexpected != 0 {
		return finding(ddl.Rows, "it lacks %d rows of its query and has %d others", missing, unexpected)
	}
	return nil, nil
}

// Repair rebuilds what Check finds damaged, in one transaction. Only if it is forced does it give up the only copy of something.
func (d *Database) Repair(ctx context.Context, forced bool) error {
	findings, err := d.Check(ctx)
	var damage []ddl.Damage
	for _, finding := range findings {
		if finding.Part != "" {
			damage = append(damage, finding.Damage)
		}
	}
	if len(damage) == 0 {
		return err
	}
	s := d.NewSession()
	var refusal error
	err = s.transact(ctx, true, &Output{}, func(x *execution) (err error) {
		editor := x.editor()
		if refusal, err = editor.Repair(damage, forced); err == nil {
			x.tx.Restructure(editor.Snapshot)
		}
		return err
	})
	return cmp.Or(err, refusal)
}
