package difftest

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/cockroachdb/pebble/v2/vfs"

	"github.com/deltaloom/deltaloom/internal/testkit/difftest/script"
)

// ErrInvalid means that the script is at fault: PostgreSQL refuses it.
var ErrInvalid = errors.New("invalid script")

// Mismatch is a difference between Deltaloom and the reference.
type Mismatch struct {
	// Step is the index of the step at which it showed.
	Step int
	// Symptom is short, and stays the same while a script is shrunk.
	Symptom string
	Detail  string
}

func (m *Mismatch) Error() string {
	return fmt.Sprintf("step %d: %s: %s", m.Step+1, m.Symptom, m.Detail)
}

// Runner plays scripts.
type Runner struct {
	// Postgres is the reference. If it is nil, each view is compared with its query run ad hoc.
	Postgres *Postgres
	// Manual pauses every dynamic table, and reopens and refreshes before each comparison.
	Manual bool
	// Compared counts the comparisons of a view so far, and NonEmpty those that had rows.
	Compared, NonEmpty int
	// Split counts the dynamic tables that grouped rows in two steps.
	Split int
	// Rewritten counts the plain views that a dynamic table answered at the end of their script.
	Rewritten int
}

type view struct {
	name, query string
	// dynamic is false for a plain view, and renamed is set if it has a list of column names.
	dynamic, paused, lagging, renamed bool
}

func (v *view) setOptions(options string) {
	if strings.Contains(options, "auto_refresh_enable") {
		v.paused = strings.Contains(options, pause)
	}
	if strings.Contains(options, "freshness") {
		v.lagging = !strings.Contains(options, "freshness = '0'")
	}
}

const pause = "auto_refresh_enable = 'false'"

// playback is the state of one script.
type playback struct {
	*Runner
	db    *Deltaloom
	views []view
	// aborted is set from a failed statement until the next one that succeeds.
	aborted bool
}

// Run plays a script from an empty database. It returns a *[Mismatch] for the first difference.
func (r *Runner) Run(s script.Script) (err error) {
	if r.Postgres != nil {
		if err := r.Postgres.Reset(); err != nil {
			return err
		}
	}
	db, err := OpenDeltaloom(vfs.NewMem(), s.Settings)
	if err != nil {
		return err
	}
	defer func() {
		if closeErr := db.Close(); err == nil && closeErr != nil {
			err = &Mismatch{len(s.Steps) - 1, "closing fails", closeErr.Error()}
		}
	}()
	p := &playback{Runner: r, db: db}
	if err := p.wait(0); err != nil {
		return err
	}
	for i, step := range s.Steps {
		if err := p.play(step, i == len(s.Steps)-1); err != nil {
			if mismatch, ok := errors.AsType[*Mismatch](err); ok {
				mismatch.Step = i
			}
			return err
		}
	}
	return nil
}

func (p *playback) play(step script.Step, last bool) error {
	if step.SQL != "" {
		if err := p.execute(step); err != nil {
			return err
		}
	}
	open := p.db.InTransaction()
	if open && step.SQL == "" {
		return fmt.Errorf("%w: reopening or waiting inside a transaction", ErrInvalid)
	}
	if step.Wait != 0 {
		if err := p.wait(step.Wait); err != nil {
			return err
		}
	}
	if step.Reopen || p.Manual && !open {
		if err := p.db.Reopen(); err != nil {
			return &Mismatch{Symptom: "reopening fails", Detail: err.Error()}
		}
	}
	if step.Unchecked || open && (!step.Checked || p.aborted) {
		return nil
	}
	for _, v := range p.views {
		if err := p.check(v, last || p.Postgres == nil); err != nil {
			return err
		}
	}
	return nil
}

// settableClock makes PostgreSQL read the time that wait sets.
var settableClock = strings.NewReplacer(
	"now()", "current_setting('script.now')::timestamptz",
	"current_date", "current_setting('script.now')::timestamptz::date",
)

func (p *playback) wait(duration time.Duration) error {
	p.db.Now = p.db.Now.Add(duration)
	if p.Postgres == nil {
		return nil
	}
	_, err := p.Postgres.Run("SET script.now = '" + p.db.Now.Format(time.RFC3339Nano) + "'")
	return err
}

var (
	isWrite = regexp.MustCompile(`(?i)^(INSERT|UPDATE|DELETE|MERGE)\b`)
	// isOrdered matches the form of query that generated scripts use to test row order.
	isOrdered = regexp.MustCompile(`^SELECT \* FROM .* q ORDER BY [^()]*$`)
)

func (p *playback) execute(step script.Step) error {
	sql := step.Text()
	var want Result
	var wantErr error
	if p.Postgres != nil {
		want, wantErr = p.Postgres.Run(settableClock.Replace(sql))
		if wantErr != nil && (!step.MayFail || !isDataError(wantErr) && !isTransactionError(wantErr)) {
			return fmt.Errorf("%w: %s: %w", ErrInvalid, sql, wantErr)
		}
	}
	if name := strings.Fields(sql); name[0] == "REFRESH" && !slices.ContainsFunc(p.views, func(v view) bool { return slices.Contains(name, v.name) }) {
		return fmt.Errorf("%w: %s: no such view", ErrInvalid, sql)
	}
	run := p.db.Run
	if step.Through != "" {
		run = func(sql string) (Result, error) { return p.db.Load(sql, step.Through) }
	}
	got, err := run(p.track(sql))
	p.aborted = err != nil
	if p.Postgres == nil {
		if step.MayFail && (isDataError(err) || isTransactionError(err)) {
			return nil
		}
		want = got
	}
	if err := compare("statement", sql, want, wantErr, got, err); err != nil || wantErr != nil {
		return err
	}
	if isWrite.MatchString(sql) && want.Affected != got.Affected {
		return &Mismatch{Symptom: "wrong count", Detail: fmt.Sprintf("%s\n%d rows affected, want %d", sql, got.Affected, want.Affected)}
	}
	if isOrdered.MatchString(sql) && !slices.Equal(want.Rows, got.Rows) {
		return &Mismatch{Symptom: "wrong order", Detail: fmt.Sprintf("%s\n%q, want %q", sql, got.Rows, want.Rows)}
	}
	return nil
}

// track notes the views that a statement creates, changes or drops, and returns the statement to run.
func (p *playback) track(sql string) string {
	find := func(name string) int { return slices.IndexFunc(p.views, func(v view) bool { return v.name == name }) }
	if match := dropView.FindStringSubmatch(sql); match != nil {
		p.views = slices.DeleteFunc(p.views, func(v view) bool { return v.name == match[2] })
	}
	if match := alterQuery.FindStringSubmatch(sql); match != nil && find(match[1]) >= 0 {
		p.views[find(match[1])].query = match[2]
	}
	if match := alterOptions.FindStringSubmatch(sql); match != nil && find(match[1]) >= 0 {
		p.views[find(match[1])].setOptions(match[2])
	}
	match := createView.FindStringSubmatch(sql)
	if match == nil {
		return sql
	}
	orReplace, kind, name, names, options, query := match[1], match[2], match[3], match[4], match[5], match[6]
	v := view{name: name, query: query, dynamic: !strings.EqualFold(kind, "VIEW"), renamed: names != ""}
	if v.setOptions(options); p.Manual && v.dynamic && !v.paused {
		v.paused = true
		options = strings.TrimPrefix(options+", "+pause, ", ")
		sql = fmt.Sprintf("CREATE %sDYNAMIC TABLE %s %s WITH (%s) AS %s", orReplace, name, names, options, query)
	}
	// A view keeps its place, since it must be refreshed before those that read it.
	if at := find(name); at >= 0 {
		p.views[at] = v
	} else {
		p.views = append(p.views, v)
	}
	return sql
}
