package difftest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// check compares a view, and its query run ad hoc, with the reference.
func (p *playback) check(v view, verify bool) error {
	want, wantErr := p.expected(v)
	if wantErr != nil && p.Postgres != nil && !isDataError(wantErr) {
		return fmt.Errorf("%w: reading %s: %w", ErrInvalid, v.name, wantErr)
	}
	if wantErr != nil && p.db.InTransaction() {
		return nil // The read would abort the transaction.
	}
	p.Compared++
	if len(want.Rows) > 0 {
		p.NonEmpty++
	}

	adHoc, adHocErr := p.db.RunPlain(v.query)
	if v.renamed {
		adHoc.Names = want.Names
	}
	if err := compare("ad hoc query", v.name, want, wantErr, adHoc, adHocErr); err != nil {
		return err
	}
	if v.paused || v.lagging {
		if _, err := p.db.Run("REFRESH TABLE " + v.name); err != nil || wantErr != nil {
			return compare("refresh", v.name, want, wantErr, Result{}, err)
		}
	}
	got, err := p.db.Run("SELECT * FROM " + v.name)
	if v.renamed && p.Postgres == nil {
		got.Names = want.Names
	}
	if err := compare("view", v.name, want, wantErr, got, err); err != nil || wantErr != nil {
		return err
	}
	if !verify {
		return nil
	}
	if v.dynamic {
		plan, err := p.db.Run("EXPLAIN REFRESH TABLE " + v.name)
		if err != nil {
			return err
		}
		if text := strings.Join(plan.Rows, ""); strings.Contains(text, "subtotal(") || strings.Contains(text, "count_sum(") {
			p.Split++
		}
		return Verify(p.db, v.name, len(want.Rows))
	}
	plan, err := p.db.Run("EXPLAIN SELECT * FROM " + v.name)
	if strings.Contains(strings.Join(plan.Rows, ""), "Query rewrite") {
		p.Rewritten++
	}
	return err
}

func (p *playback) expected(v view) (Result, error) {
	if p.Postgres == nil {
		return p.db.RunPlain(v.query)
	}
	if !p.Postgres.InTransaction() {
		return p.Postgres.Run("SELECT * FROM " + v.name)
	}
	result, err := p.Postgres.Run("SAVEPOINT reading; SELECT * FROM " + v.name)
	_, undoErr := p.Postgres.Run("ROLLBACK TO reading; RELEASE reading")
	return result, errors.Join(undoErr, err)
}

// Verify returns a *[Mismatch] unless VERIFY TABLE finds that many rows and no fault.
func Verify(db *Deltaloom, table string, rows int) error {
	got, err := db.Run("VERIFY TABLE " + table)
	if want := fmt.Sprintf("%s|%d|0|0", table, rows); err != nil || !slices.Equal(got.Rows, []string{want}) {
		return &Mismatch{Symptom: "VERIFY disagrees", Detail: fmt.Sprintf("%q, error %v, want %q", got.Rows, err, want)}
	}
	return nil
}

func compare(what, subject string, want Result, wantErr error, got Result, err error) error {
	switch {
	case isDataError(wantErr) && isDataError(err):
		return nil // With several bad rows, which one is met first is not defined.
	case SQLState(wantErr) != SQLState(err):
		return &Mismatch{
			Symptom: fmt.Sprintf("%s has SQLSTATE %q, want %q", what, SQLState(err), SQLState(wantErr)),
			Detail:  fmt.Sprintf("%s\n  got  %v\n  want %v", subject, err, wantErr),
		}
	case err != nil:
		return nil
	}
	if diff := Diff(want, got); diff != "" {
		return &Mismatch{Symptom: what + " differs", Detail: subject + ": " + diff}
	}
	return nil
}

func hasClass(err error, classes ...string) bool {
	return slices.ContainsFunc(classes, func(class string) bool { return strings.HasPrefix(SQLState(err), class) })
}

// isDataError is true for cardinality violations, bad values and broken constraints.
func isDataError(err error) bool { return hasClass(err, "21", "22", "23") }

// isTransactionError is true for statements in a failed transaction and unknown savepoints.
func isTransactionError(err error) bool { return hasClass(err, "25P02", "3B") }
