package admin

import (
	"context"
	"errors"
	"fmt"

	"github.com/deltaloom/deltaloom/engine/internal/admin/audit"
	"github.com/deltaloom/deltaloom/engine/internal/catalog"
	"github.com/deltaloom/deltaloom/engine/internal/ddl"
	"github.com/deltaloom/deltaloom/engine/internal/failure"
	"github.com/deltaloom/deltaloom/engine/internal/refresh"
	"github.com/deltaloom/deltaloom/engine/internal/statement"
	"github.com/deltaloom/deltaloom/engine/internal/txn"
	"github.com/deltaloom/deltaloom/internal/sqlerr"
	"github.com/deltaloom/deltaloom/state"
)

// Finding is a damaged part of an entry or, with no Part, a reason why it was not verified.
type Finding struct {
	ddl.Damage
	Message string
}

// Check examines one snapshot of the database.
func Check(ctx context.Context, d *statement.Database) (findings []Finding, err error) {
	s := d.NewConn()
	if err := s.Begin(ctx, true); err != nil {
		return nil, err
	}
	defer s.Rollback()
	s.Tx().Work()
	snapshot, checker := s.Tx().Snapshot, state.NewChecker(ctx)
	survey := refresh.NewSurvey(snapshot, s.Tx().Now)
	for _, entry := range snapshot.Catalog.Entries() {
		found, err := checkStorage(checker, entry, snapshot.Root.Object(entry.ID))
		if err != nil {
			return nil, err
		}
		if len(found) == 0 && snapshot.Root.Object(entry.ID).Derived != nil {
			if found, err = checkResult(ctx, d, s.Tx(), survey, entry); err != nil {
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

func checkResult(ctx context.Context, d *statement.Database, tx *txn.Tx, survey *refresh.Survey, entry *catalog.Entry) ([]Finding, error) {
	finding := func(part ddl.Part, format string, args ...any) ([]Finding, error) {
		return []Finding{{ddl.Damage{Entry: entry, Part: part}, fmt.Sprintf(format, args...)}}, nil
	}
	if entry.Dynamic.Plan.HasDimensionJoin() {
		return finding("", "a dimension join keeps matches that its query would no longer make")
	}
	difference, err := func() (_ refresh.Difference, err error) {
		defer failure.Recover(&err)
		return audit.Verify(d.UntilClosed(ctx), d.Runtime, tx, survey, d.Defaults, entry)
	}()
	err = failure.Classify(ctx, err)
	switch code := sqlerr.CodeOf(err); {
	case err != nil && (ctx.Err() != nil || d.IsClosed()):
		return nil, err
	case code == sqlerr.Internal:
		return finding(ddl.State, "%s", messageOf(err))
	case err != nil:
		return finding("", "%s", messageOf(err))
	case difference.Exists():
		return finding(ddl.Rows, "it lacks %d rows of its query and has %d others", difference.Missing, difference.Unexpected)
	}
	return nil, nil
}
